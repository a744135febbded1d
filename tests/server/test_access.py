import socket
from base64 import urlsafe_b64encode
from unittest.mock import MagicMock

import pytest
from structlog.testing import capture_logs
from websockets import InvalidStatus

from sayline.server import rasa
from sayline.server.run import bind
from sayline_schemas.errors import InputError
from tests.server.servers import serving, texts

TOKEN = "a~token?with>signs"
ACT = {"act": "goodbye()"}
SPEECH = [{"text": "thank you"}]


@pytest.fixture(scope="module")
def guarded(models):
    with serving(models, TOKEN) as server:
        yield server


def handshake_status(server, **options):
    with pytest.raises(InvalidStatus) as refused:
        server.stream([], **options)
    return refused.value.response.status_code


def bearer(token):
    return f"bearer.{urlsafe_b64encode(token.encode()).decode().rstrip('=')}"


@pytest.mark.parametrize("origin", ["https://example.org", "http://127.0.0.1:1", "null", ""])
def test_a_page_from_another_origin_is_refused(server, guarded, origin):
    headers = {"Origin": origin, "Content-Type": "text/plain", "Authorization": f"Bearer {TOKEN}"}
    for each in (server, guarded):
        assert each.post("/v1/generate", ACT, **headers).refusal == (403, "forbidden")
        assert handshake_status(each, additional_headers=headers) == 403


def test_the_servers_own_page_may_call_it(server):
    origin = f"http://127.0.0.1:{server.port}"
    assert server.post("/v1/generate", ACT, Origin=origin).status == 200
    assert texts(server.stream(SPEECH, origin=origin)) == ["Thank you."]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("example.org:8000", 403),
        ("localhost.example.org", 403),
        ("127.0.0.1.example.org", 403),
    ],
)
def test_without_a_token_only_loopback_names_are_served(server, host, status):
    assert server.post("/v1/generate", ACT, Host=host, Origin=f"http://{host}").status == status


@pytest.mark.parametrize("given", ["", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é"])
def test_a_wrong_token_is_refused(guarded, given):
    for path in ("/v1/generate", "/v1/punctuate", "/rasa", "/v1/models", "/page/../v1/generate"):
        reply = guarded.post(path, ACT, Authorization=given)
        assert (reply.refusal, reply.headers["WWW-Authenticate"]) == (
            (401, "unauthorized"),
            "Bearer",
        )


def test_the_token_opens_the_routes_under_any_host_name(guarded):
    header = {"Authorization": f"Bearer {TOKEN}"}
    assert guarded.post("/v1/generate", ACT, Host="sayline.example", **header).status == 200
    assert texts(guarded.stream(SPEECH, additional_headers=header)) == ["Thank you."]


def test_a_browsers_socket_gives_the_token_as_a_subprotocol(guarded):
    with guarded.socket(subprotocols=["sayline", bearer(TOKEN)]) as opened:
        assert opened.subprotocol == "sayline"
    assert handshake_status(guarded, subprotocols=["sayline", bearer("wrong")]) == 401
    assert handshake_status(guarded) == 401


def test_the_probes_and_the_pages_files_need_no_token(guarded):
    for path in ("/healthz", "/readyz", "/metrics", "/openapi.json", "/drawing/sausage.js"):
        assert guarded.get(path).status == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_any_address_but_loopback_needs_a_token(host, monkeypatch):
    monkeypatch.setattr(socket, "socket", sockets := MagicMock())  # so nothing is really bound
    with pytest.raises(InputError, match="give --token-file or SAYLINE_TOKEN"):
        bind(host, 8000, has_token=False)
    sockets.assert_not_called()
    bind(host, 8000, has_token=True).bind.assert_called_once()


def test_a_port_in_use_is_explained(server):
    with pytest.raises(InputError, match="in use; change --host or --port"):
        bind("127.0.0.1", server.port, has_token=False)


def test_a_bug_is_logged_without_what_was_said(server, monkeypatch, caplog):
    monkeypatch.setattr(rasa, "act_request_of", lambda body, acts: int(body))
    with capture_logs() as logs:
        reply = server.post("/rasa", {"response": "my secret"})
    assert reply.refusal == (500, "internal")
    assert [line["error"] for line in logs] == ["ValueError"]
    assert "secret" not in f"{logs} {caplog.text} {reply.body}"
