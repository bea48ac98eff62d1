"""The job, against a server that is slow, refuses or is gone."""

import shutil
import socket
import ssl
from contextlib import closing
from datetime import timedelta

import pytest
import trustme
from aiosmtpd.smtp import AuthResult
from django.apps import apps
from django.core.management import call_command
from django.utils import timezone

from accounts.audit.models import AuditEvent
from accounts.mail import letters, outbox, sending, smtp
from accounts.mail.models import Mail, Purpose
from endoquiz.backups.restoring import restore
from endoquiz.backups.writing import back_up
from endoquiz.erasure.services import erase_person
from jobs.models import Job
from jobs.running import run_next, sweep
from tests.support.factories import make_user
from tests.support.mail import DROP, HANG, deliver, let_pass, states, use_server, with_address

pytestmark = pytest.mark.django_db

A, B, C = (f"p{number}@example.org" for number in range(3))


def queue(count=3, purpose=Purpose.SIGN_IN, first=0):
    addresses = [f"p{number}@example.org" for number in range(first, first + count)]
    people = {address: with_address(make_user("trainee"), address) for address in addresses}
    outbox.queue(Mail(purpose=purpose, user=user, address=to) for to, user in people.items())
    return list(people.values())


def problem(address=A):
    return Mail.objects.get(address=address).problem


def only(address, reply):
    return lambda recipient: reply if recipient == address else None


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(smtp, "TIMEOUT_SECONDS", 2)


def test_one_bad_address_among_300_costs_only_itself(inbox, monkeypatch):
    monkeypatch.setattr(sending, "TURN_SECONDS", 3600)
    inbox.on_recipient = only("p150@example.org", "550 5.1.1 No such user")
    queue(300)
    assert set(states().values()) == {"waiting"} and not inbox.messages
    deliver()
    assert len(inbox.messages) == len(set(inbox.recipients)) == 299
    assert [to for to, state in states().items() if state != "sent"] == ["p150@example.org"]
    assert "refused the address (550 5.1.1 No such user)" in problem("p150@example.org")
    assert inbox.connections == 2
    assert Job.objects.filter(note__startswith="1 failed").exists()


def test_a_temporary_refusal_is_tried_again_and_then_given_up(inbox):
    tries = []
    inbox.on_recipient = lambda to: tries.append(to) or ("450 Greylisted" if to != C else None)
    queue()
    deliver()
    assert states() == {A: "waiting", B: "waiting", C: "sent"} and "Greylisted" in problem()
    inbox.on_recipient = lambda to: tries.append(to) or ("450 Full" if to == A else None)
    for minutes in (1, 5, 15):
        assert states()[A] == "waiting"
        let_pass(minutes=minutes)
        deliver()
    assert states() == {A: "failed", B: "sent", C: "sent"} and not problem(B)
    assert [tries.count(to) for to in (A, B, C)] == [4, 2, 1]
    assert not Job.objects.unfinished().exists()


def test_a_dead_server_is_waited_for(settings, start_smtp):
    with closing(socket.socket()) as closed:
        closed.bind(("127.0.0.1", 0))
        use_server(settings, f"smtp://127.0.0.1:{closed.getsockname()[1]}")
        queue()
        deliver()
    assert set(states().values()) == {"waiting"} and "cannot be reached" in problem(C)
    inbox = start_smtp()
    let_pass(minutes=1)
    deliver()
    assert inbox.recipients == [A, B, C]


def test_a_silent_server_costs_one_timeout_for_all(settings, impatient):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_server(settings, f"smtp://127.0.0.1:{silent.getsockname()[1]}")
        queue()
        deliver()
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert all("did not answer" in problem(to) for to in (A, B, C))


@pytest.mark.parametrize("fault", [HANG, DROP])
def test_a_connection_lost_over_one_recipient_spares_the_others(inbox, impatient, fault):
    inbox.on_recipient = only(A, fault)
    queue()
    deliver()
    assert states() == {A: "waiting", B: "sent", C: "sent"}


@pytest.mark.parametrize("fault", [HANG, DROP])
def test_a_text_without_a_verdict_is_neither_called_sent_nor_repeated(inbox, impatient, fault):
    inbox.on_text = lambda message: fault if message["To"] == A else None
    queue()
    deliver()
    assert states() == {A: "unknown", B: "sent", C: "sent"}
    assert not Job.objects.unfinished().exists()


def test_a_refused_sender_fails_all_at_once(inbox):
    inbox.on_sender = lambda count: "553 Not your domain"
    queue()
    deliver()
    assert set(states().values()) == {"failed"} and inbox.connections == 1
    assert "the sender endoquiz@quiz.example.org (553 Not your domain)" in problem(C)


def test_a_limit_for_each_connection_delays_nothing(inbox):
    inbox.on_sender = lambda count: "421 Enough" if count == 2 else None
    queue(5)
    deliver()
    assert len(inbox.messages) == 5


def test_a_limit_on_the_rate_fails_nothing_however_long_the_list(inbox):
    queue(7)
    for minute in range(1, 8):
        inbox.on_sender = lambda _, most=minute: "451 Slow" if len(inbox.messages) == most else None
        deliver()
        let_pass(minutes=1)
    assert set(states().values()) == {"sent"}


def test_a_long_list_lets_other_jobs_and_resets_go_between(inbox, monkeypatch):
    monkeypatch.setattr(sending, "TURN_SECONDS", -1)
    monkeypatch.setitem(letters.WRITERS, Purpose.ROSTER, letters.WRITERS[Purpose.SIGN_IN])
    queue(2, Purpose.ROSTER)
    assert run_next() and not run_next() and inbox.recipients == [A]
    queue(1, Purpose.RESET, first=2)
    deliver()
    assert inbox.recipients == [A, C, B]


def test_a_kill_repeats_at_most_the_mail_in_hand(inbox, monkeypatch):
    end = sending._end

    def killed(mail, *outcome):
        if mail.address == B:
            raise SystemExit
        end(mail, *outcome)

    queue()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(sending, "_end", killed)
        run_next()
    assert states() == {A: "sent", B: "waiting", C: "waiting"}
    Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    sweep()
    deliver()
    assert inbox.recipients == [A, B, B, C] and set(states().values()) == {"sent"}


def test_mail_whose_job_has_failed_gets_another(inbox):
    queue(1)
    Job.objects.update(state="failed")
    outbox.resume_stranded()
    Job.objects.filter(state="failed").delete()
    deliver()
    assert inbox.recipients == [A]


def test_a_fault_in_one_letter_spares_the_others(inbox, monkeypatch):
    write = letters.WRITERS[Purpose.SIGN_IN]
    faulty = {Purpose.SIGN_IN: lambda mail: {}[0] if mail.address == A else write(mail)}
    monkeypatch.setattr(sending, "WRITERS", faulty)
    queue(2)
    deliver()
    assert states() == {A: "failed", B: "sent"}


def test_those_erased_suspended_or_readdressed_meanwhile_get_nothing(inbox, admin):
    erased, suspended, moved, _ = queue(4)
    erase_person(erased, admin)
    suspended.is_active = False
    suspended.save()
    with_address(moved, "new@example.org")
    Job.objects.exclude(kind="mail").delete()
    deliver()
    assert states() == {B: "cancelled", "p3@example.org": "sent"}
    assert inbox.recipients == ["p3@example.org"] and A not in stored_text()


def test_stale_mail_and_mail_that_was_switched_off_fail(inbox, settings):
    queue(1)
    let_pass(hours=25)
    deliver()
    queue(1, first=1)
    settings.MAIL = None
    deliver()
    assert states() == {A: "failed", B: "failed"} and not inbox.messages
    assert "over a day" in problem(A) and "no EMAIL_URL" in problem(B)


def stored_text():
    return str([list(model._base_manager.values_list()) for model in apps.get_models()])


def test_no_link_is_stored_or_logged_even_if_the_server_quotes_it(inbox, caplog):
    tokens = []

    def quote(message):
        [link] = [word for word in message.get_content().split() if "://" in word]
        tokens.append(link.split("/")[-2].partition("-")[2])
        return f"554 Spam: {link} \x00 {tokens[-1]}" if message["To"] == A else None

    inbox.on_text = quote
    queue(2)
    deliver()
    assert "(554 Spam: [hidden] [hidden])" in problem()
    assert len(tokens) == 2 and not [t for t in tokens if t in stored_text() + caplog.text]
    lines = AuditEvent.objects.filter(kind="mail").order_by("pk")
    assert [line.detail for line in lines] == ["sign-in link: not sent", "sign-in link: sent"]
    assert "@" not in str(list(AuditEvent.objects.values_list()) + list(Job.objects.values_list()))


def test_names_of_any_script_arrive_and_reach_no_header(inbox, settings):
    use_server(settings, inbox.url, ENDOQUIZ_MAIL_FROM='"École, 内视镜" <ecole@example.org>')
    user = with_address(make_user("trainee", "éva"), "eva@hôpital.example")
    user.first_name = "Éva 李\r\nBcc: x at example.org\r\n.\r\n"
    user.save()
    outbox.queue([Mail(purpose=Purpose.SIGN_IN, user=user, address="eva@hôpital.example")])
    deliver()
    [message] = inbox.messages
    assert message.raw.isascii() and message.recipient == "eva@xn--hpital-ixa.example"
    assert message["From"].addresses[0].display_name == "École, 内视镜" and not message["Bcc"]
    assert message.sender == "ecole@example.org" and message["Date"] and message["Message-ID"]
    assert message.get_content().splitlines()[0] == "Dear Éva 李 Bcc: x at example.org .,"


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return context


def check_password(server, session, envelope, mechanism, given):
    return AuthResult(success=given.password == b"p@ss", handled=False)


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize(("password", "state"), [("p%40ss", "sent"), ("wrong", "failed")])
def test_starttls_with_a_password(start_smtp, certificate, password, state):
    options = {"require_starttls": True, "auth_required": True, "authenticator": check_password}
    start_smtp(f"smtp+tls://me:{password}@", tls_context=certificate, **options)
    queue(1)
    deliver()
    assert states() == {A: state}
    assert state == "sent" or "the user and password in EMAIL_URL (535)" in problem()


def test_tls_from_the_start_and_an_untrusted_certificate(start_smtp, certificate, monkeypatch):
    start_smtp("smtp+ssl://", ssl_context=certificate)
    queue(1)
    deliver()
    monkeypatch.delenv("SSL_CERT_FILE")
    queue(1, first=1)
    deliver()
    assert states() == {A: "sent", B: "failed"} and "certificate is not trusted" in problem(B)


@pytest.mark.parametrize("scheme", ["smtp+tls://", "smtp+ssl://"])
def test_nothing_goes_in_the_clear_if_encryption_was_asked_for(start_smtp, scheme):
    inbox = start_smtp(scheme)
    queue(1)
    deliver()
    assert states() == {A: "failed"} and "ncryption" in problem() and not inbox.messages


@pytest.mark.django_db(transaction=True)
@pytest.mark.one_database
def test_a_restored_backup_sends_nothing(start_smtp, settings, tmp_path):
    inbox = start_smtp()
    queue(1)
    deliver()
    queue(1, first=1)
    back_up(tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    shutil.rmtree(settings.MEDIA_ROOT)
    restore(tmp_path / "backup.zip")
    outbox.resume_stranded()
    deliver()
    assert inbox.recipients == [A] and states() == {A: "sent", B: "unknown"}
