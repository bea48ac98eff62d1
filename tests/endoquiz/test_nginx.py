"""The documented nginx configuration, with TLS, in front of a real server."""

import http.client
import os
import shutil
import ssl
import subprocess

import pytest

from tests.support.installation import ROOT
from tests.support.services import free_port, listening, wait_until

pytestmark = pytest.mark.one_database


@pytest.fixture
def nginx(site):
    """Starts nginx and returns a function that connects to it."""
    if not shutil.which("nginx"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not on the PATH")
    folder, port = site.folder, free_port()
    site.environment |= {
        "ENDOQUIZ_HTTPS": "1",
        "ENDOQUIZ_URL": f"https://localhost:{port}",
        "ENDOQUIZ_NGINX_MEDIA": "/protected-media/",
    }
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    files = ["-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run([*certify.split(), *files], cwd=folder, check=True, capture_output=True)
    server = (
        (ROOT / "docs" / "nginx.conf")
        .read_text()
        .replace("listen 443", f"listen 127.0.0.1:{port}")
        .replace(":8000", f":{site.port}")
        .replace("/etc/ssl/endoquiz", str(folder))
        .replace("/var/log/nginx", str(folder))
        .replace("/var/lib/endoquiz", site.environment["ENDOQUIZ_DATA"])
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ access_log off; {scratch}\n{server}}}"
    )
    process = subprocess.Popen(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"])
    trust = ssl.create_default_context(cafile=folder / "certificate.pem")
    try:
        wait_until(lambda: listening(port), 20)
        yield lambda: http.client.HTTPSConnection("localhost", port, context=trust)
    finally:
        process.terminate()
        process.wait()


def test_nginx_sends_media_only_after_the_permission_check(site, nginx, fellow):
    link = site.run("add_user", "admin", "--role", "admin").strip()
    site.start()
    fellow.connection = nginx()
    quiz = fellow.call("POST", "quizzes/", {"collection": "bank"})
    media = fellow.call("GET", f"quizzes/{quiz['id']}/next/")["media_url"]

    def get(path, **headers):
        connection = nginx()
        connection.request("GET", path, headers=headers)
        return connection.getresponse()

    sent = get(media, Range="bytes=0-2", **fellow.headers)
    assert (sent.status, sent.read()) == (206, b"\xff\xd8\xff")
    assert sent.headers["Content-Type"] == "image/jpeg"
    assert not {"ETag", "Last-Modified", "X-Accel-Redirect"} & set(sent.headers)
    assert get(media).status == 401
    stored = next((site.folder / "data" / "media").glob("cases/*/playable.jpg"))
    assert get(f"/protected-media/cases/{stored.parent.name}/playable.jpg").status == 404

    signed_in = get(link)
    assert "Secure" in signed_in.headers["Set-Cookie"]
    assert "max-age" in signed_in.headers["Strict-Transport-Security"]

    logs = site.log, site.folder / "endoquiz.log"
    wait_until(lambda: all(" 302 " in log.read_text() for log in logs), 20)
    assert not [log for log in logs if link.split("/")[-2] in log.read_text()]
