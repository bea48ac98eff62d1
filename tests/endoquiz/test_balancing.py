import http.client
import threading

import waitress
from waitress import wasyncore

from endoquiz.balancing import YieldingChannel
from tests.support.services import wait_until


def test_a_connection_is_given_up_only_while_other_requests_wait():
    begun, released, dispatchers = threading.Event(), threading.Event(), {}

    def application(environ, start_response):
        begun.set()
        released.wait()
        start_response("200 OK", [("Content-Length", "2")])
        return [b"ok"]

    server = waitress.create_server(application, dispatchers, host="127.0.0.1", port=0, threads=1)
    server.channel_class = YieldingChannel
    loop = threading.Thread(target=server.run, daemon=True)
    loop.start()
    clients = [http.client.HTTPConnection("127.0.0.1", server.effective_port) for _ in range(3)]
    for waiting, client in enumerate(clients):
        client.request("GET", "/")
        wait_until(lambda n=waiting: begun.is_set() and len(server.task_dispatcher.queue) == n)
    released.set()
    replies = [client.getresponse() for client in clients]
    assert [reply.read() for reply in replies] == [b"ok"] * 3
    assert [reply.will_close for reply in replies] == [False, True, False]
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: wasyncore.close_all(dispatchers))
    loop.join()
    for client in clients:
        client.close()
