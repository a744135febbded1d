"""The login flags as a command reads them, and an OAuth server on loopback."""

import json
import time
from base64 import b64decode, urlsafe_b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl

import typer

from deploy.broker.launcher import HOST
from sayline.cli.cluster import ClusterOptions, using_cluster
from sayline.cli.options import with_groups
from tests.kafka.secured import PASSWORD


def cluster_from(servers, flags):
    """The cluster that a command would make of these flags."""
    app, made = typer.Typer(), []

    @app.command()
    @with_groups
    def command(options: ClusterOptions):
        with using_cluster(options) as cluster:
            made.append(cluster)

    app(["--bootstrap-servers", servers, *flags.split()], standalone_mode=False)
    return made[0]


def jwt(seconds):
    """An unsigned token of `admin`, which expires in so many seconds."""
    now = time.time()
    parts = {"alg": "none"}, {"sub": "admin", "iat": now - 60, "exp": now + seconds}
    texts = (urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
    return ".".join([*texts, ""])


class _TokenRequest(BaseHTTPRequestHandler):
    def do_POST(self):
        server, form = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.forms.append(dict(parse_qsl(form.decode())))
        login = b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        reply = {"access_token": jwt(server.seconds), "expires_in": server.seconds}
        self.send_response(server.status if login == f"admin:{PASSWORD}" else 401)
        self.end_headers()
        self.wfile.write(server.body or json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def oauth_server(seconds):
    """Yield a server that gives `admin` tokens. Set its `status` or `body` to make it fail."""
    with HTTPServer((HOST, 0), _TokenRequest) as server:
        server.seconds, server.status, server.body, server.forms = seconds, 200, None, []
        server.url = f"http://{HOST}:{server.server_port}/token"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
