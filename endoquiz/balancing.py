"""Spreading connections over the web processes."""

from waitress.channel import HTTPChannel


class YieldingChannel(HTTPChannel):
    """A connection that closes after its reply while other requests wait for a thread.

    Of a burst of connections one process may accept nearly all, and would keep them for as long as
    they are used. A client that connects again goes to whichever process is free first.
    """

    def service(self) -> None:
        if self.server.task_dispatcher.queue:
            self.requests[0].headers["CONNECTION"] = "close"
        super().service()
