"""Servers on loopback, in this process or as the command, and what a caller does with them."""

import json
import os
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from threading import Event, Thread
from typing import NamedTuple

from websockets.sync.client import connect

from sayline.server.run import Server, bind
from sayline.server.service import Service
from sayline.worker.processor import Incoming, Processor, Streams
from tests.brokers import PATIENCE_SECONDS, patiently
from tests.support import BIN

HOST = "127.0.0.1"


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: object

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def refusal(self):
        return self.status, self.json["error"]["code"]


@dataclass
class Caller:
    port: int

    @property
    def url(self):
        return f"http://{HOST}:{self.port}/"

    def request(self, method, path, body=None, **headers):
        with closing(HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.read(), response.headers)

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def post(self, path, message, **headers):
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        return self.request("POST", path, body, **headers)

    def socket(self, query="", **options):
        url = f"ws://{HOST}:{self.port}/v1/stream{query}"
        return connect(url, proxy=None, max_size=None, open_timeout=PATIENCE_SECONDS, **options)

    def stream(self, messages, query="", **options):
        """Send the messages and end the socket. Return all the frames that came back."""
        with self.socket(query, max_queue=None, **options) as socket:
            for message in messages:
                socket.send(message if isinstance(message, str | bytes) else json.dumps(message))
            socket.send("")
            return list(socket)

    def wait_for_metric(self, line):
        next(True for _ in patiently() if f"\n{line}\n" in self.get("/metrics").body.decode())


def say(socket, text, **fields):
    socket.send(json.dumps({"text": text, "more": True} | fields))


def hear(socket):
    return json.loads(socket.recv(PATIENCE_SECONDS))


def texts(frames):
    return [json.loads(frame)["text"] for frame in frames]


def by_a_worker(handler, messages):
    """Return what a worker with `--encoding json` writes for the messages."""
    payloads = (each if isinstance(each, bytes) else json.dumps(each).encode() for each in messages)
    batches = Processor(handler, "json").process(map(Incoming, payloads), Streams({}))
    return [answer for batch in batches for outcome in batch for answer in outcome.encoded]


@contextmanager
def serving(models, token=None, max_streams=100, flush_after=600, recorder=None, **handlers):
    """Serve on a thread. `handlers` replace those of the models, by kind."""
    models = replace(models, handlers=models.handlers | handlers)
    server = Server(Service(models, max_streams, flush_after, recorder), token)
    with bind(HOST, 0, has_token=False) as listener:
        listener.listen()
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield Caller(listener.getsockname()[1])
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def command(*flags, **variables):
    """Run `sayline serve`. Yield a caller and the process, whose `stderr` has its log."""
    arguments = [BIN / "sayline", "serve", "--port=0", *map(str, flags)]
    environment = os.environ | variables
    with subprocess.Popen(arguments, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = json.loads(process.stderr.readline())["url"]
            yield Caller(int(url.rpartition(":")[2])), process
        finally:
            process.kill()


class Stalling:
    """A handler that stalls on any message with the word `slow`, until it is released."""

    def __init__(self, handler):
        self._handler = handler
        self.stalled, self.released = Event(), Event()

    def __getattr__(self, name):
        return getattr(self._handler, name)

    def answer(self, requests, streams):
        if "slow" in repr(requests).lower():
            self.stalled.set()
            assert self.released.wait(PATIENCE_SECONDS)
        return self._handler.answer(requests, streams)
