"""The `endoquiz` command."""

import codecs
import gc
import io
import os
import signal
import socket
import sys
from contextlib import suppress
from itertools import takewhile

from endoquiz import __version__

SPELT_OUT = str.maketrans({"−": "-", "α": "alpha", "β": "beta", "κ": "kappa", "χ": "chi"})


def main() -> None:
    arguments = sys.argv[1:] or ["help"]
    options = takewhile(lambda argument: argument != "--", arguments)
    # Every command takes --version, and Django would answer with its own.
    if arguments[0] == "version" or "--version" in options:
        print(__version__)
        return
    gc.disable()  # loading makes many objects and little garbage
    # Imports wait until here, because each decoding process imports this module too.
    import django
    from django.core.management import execute_from_command_line

    from endoquiz.errors import explain
    from jobs.isolation import limit_native_threads

    limit_native_threads()
    # On Windows a file or a pipe gets a code page, which lacks Greek letters and many names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        codecs.register_error("spell_out", _spell_out)
        sys.stdout.reconfigure(errors="spell_out")
    os.environ["DJANGO_SETTINGS_MODULE"] = "endoquiz.settings"
    # Workers stop abruptly by design. Python frees their semaphores, and need not say so.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    # As Ctrl-C does, so that a stopped command removes its temporary files.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        django.setup()
        from endoquiz.database import prepare_for_command

        gc.freeze()
        gc.enable()
        prepare_for_command(*arguments)
        execute_from_command_line(["endoquiz", *arguments])
    except KeyboardInterrupt:
        sys.exit(130)
    except UnicodeEncodeError as error:
        sys.exit(f"{error.object[:80]!a} is not valid {error.encoding} text.")
    except BrokenPipeError:
        os._exit(0)  # the reader has seen enough, as with `| head`
    except Exception as error:
        if explained := explain(error):
            sys.exit(explained[1])
        if isinstance(error, OSError) and error.filename:
            sys.exit(f"{error.filename}: {error.strerror}.")
        raise


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """Spell out the reports' symbols that an encoding lacks, and escape any other character."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(SPELT_OUT)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


def run_child_worker() -> None:
    """Run the worker that `start` keeps beside the web server."""
    from jobs.isolation import default_threads

    sys.argv[1:] = ["worker", f"--threads={default_threads()}"]
    main()


def run_child_server(sockets: list[socket.socket], allowed_hosts: list[str]) -> None:
    """Run a further web process of `start`, whose environment it inherits."""
    import django

    django.setup()
    from endoquiz.server import serve_shared

    with suppress(KeyboardInterrupt):
        serve_shared(sockets, allowed_hosts)
