"""Handing mail to the server, and saying in plain words what went wrong.

It speaks SMTP step by step, as Django's backend does not tell which step failed. That decides
whether one mail is affected or all, and whether it may have arrived.
"""

import re
import smtplib
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid

from django.core.mail.utils import DNS_NAME

from accounts.mail.config import MailConfig
from accounts.mail.syntax import wire_form

TIMEOUT_SECONDS = 30

_POLICY = SMTP.clone(cte_type="7bit")
# A filter that refuses a mail may quote its link, whole or in part.
_LINK = re.compile(r"\S*://\S*|\S*[0-9a-f]{12,}\S*", re.IGNORECASE)


@dataclass(frozen=True)
class Letter:
    subject: str  # our own words: nothing that a user typed goes into a header but an address
    body: str
    reply_to: str = ""


class NotSent(Exception):
    """The server did not accept a mail. The message is for people, and holds no link."""

    def __init__(self, problem: str, *, is_temporary: bool = False) -> None:
        super().__init__(problem)
        self.is_temporary = is_temporary


class ServerUnusable(NotSent):
    """The failure came before the recipient was named, so any other mail would meet it too."""


class NoVerdict(NotSent):
    """The connection failed while the text was handed over, so the server may have taken it."""


class MailServer:
    """One connection for many mails, opened when it is needed."""

    def __init__(self, config: MailConfig) -> None:
        self.config = config
        self._connection: smtplib.SMTP | None = None

    def send(self, address: str, letter: Letter) -> None:
        """Return once the server has accepted the letter, or raise `NotSent`."""
        if not (recipient := wire_form(address)):
            raise NotSent("Mail cannot be sent to an address of this form.")
        content = self._content(recipient, letter)
        try:
            connection = self._begin()
            try:
                _require_success(*connection.rcpt(recipient))
            except OSError as error:
                raise _failure(NotSent, "the address", error) from None
            try:
                _require_success(*connection.data(content))
            except smtplib.SMTPResponseException as error:
                raise _failure(NotSent, "the message", error) from None
            except OSError:
                raise NoVerdict("The mail server did not say whether it took it.") from None
        except NotSent:
            self._drop()  # the next mail starts afresh, whatever state this one left
            raise

    def close(self) -> None:
        if self._connection:
            with suppress(OSError):
                self._connection.quit()
        self._drop()

    def _drop(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _begin(self) -> smtplib.SMTP:
        """Return a connection on which the server has accepted the sender."""
        if self._connection:
            with suppress(OSError):  # many servers take only so many mails on one connection
                _require_success(*self._connection.mail(self.config.sender))
                return self._connection
            self._drop()
        config, step = self.config, "the connection"
        try:
            self._connection = connection = self._connect()
            if config.encryption == "STARTTLS":
                step = "encryption"
                connection.starttls(context=ssl.create_default_context())
            connection.ehlo_or_helo_if_needed()
            if config.user:
                step = "the user and password in EMAIL_URL"
                connection.login(config.user, config.password)
            step = f"the sender {config.sender}"
            _require_success(*connection.mail(config.sender))
        except OSError as error:
            raise _failure(ServerUnusable, step, error) from None
        return connection

    def _connect(self) -> smtplib.SMTP:
        where = self.config.host, self.config.port, str(DNS_NAME)
        if self.config.encryption == "TLS":
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(*where, timeout=TIMEOUT_SECONDS, context=context)
        return smtplib.SMTP(*where, timeout=TIMEOUT_SECONDS)

    def _content(self, recipient: str, letter: Letter) -> bytes:
        message = EmailMessage(_POLICY)
        message["From"] = Address(self.config.sender_name, addr_spec=self.config.sender)
        message["To"] = recipient
        if reply_to := wire_form(letter.reply_to):
            message["Reply-To"] = reply_to
        message["Subject"] = letter.subject
        message["Date"] = formatdate(usegmt=True)
        message["Message-ID"] = make_msgid(domain=self.config.sender.rpartition("@")[2])
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(letter.body)
        return message.as_bytes()


def _require_success(code: int, reply: bytes) -> None:
    if not 200 <= code < 300:
        raise smtplib.SMTPResponseException(code, reply)


def _failure(kind: type[NotSent], step: str, error: OSError) -> NotSent:
    """Explain an error. smtplib's and ssl's own are all `OSError`s."""
    if isinstance(error, smtplib.SMTPResponseException):
        code = error.smtp_code
        if not 400 <= code < 600:
            return kind("What answers at EMAIL_URL does not speak SMTP.", is_temporary=True)
        # The reply to a password could repeat it.
        said = "" if isinstance(error, smtplib.SMTPAuthenticationError) else _reply(error)
        problem = f"The mail server refused {step} ({f'{code} {said}'.strip()})."
        return kind(problem, is_temporary=code < 500)
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = error.verify_message.rstrip(".")
        return kind(f"The mail server's certificate is not trusted: {reason}.")
    if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
        return kind("Encryption failed. Check the scheme and the port in EMAIL_URL.")
    if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
        problem = f"The mail server did not answer within {TIMEOUT_SECONDS} seconds."
    elif isinstance(error, smtplib.SMTPServerDisconnected):
        problem = "The mail server closed the connection."
    elif isinstance(error, smtplib.SMTPException):
        return kind(f"The mail server does not support {step}.")
    elif isinstance(error, socket.gaierror):
        problem = "The mail server's name was not found."
    else:
        problem = f"The mail server cannot be reached: {error.strerror or 'no connection'}."
    return kind(problem, is_temporary=True)


def _reply(error: smtplib.SMTPResponseException) -> str:
    reply = error.smtp_error
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    printable = "".join(each if each.isprintable() else " " for each in text[:1000])
    return " ".join(_LINK.sub("[hidden]", printable).split())[:300]
