"""Getting tokens for OAuth and Amazon MSK. No test here connects to a broker."""

import sys
import time
from base64 import urlsafe_b64decode
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from sayline.kafka import credentials
from sayline.worker.transport import UnreachableError
from sayline_schemas.errors import InputError
from tests.kafka.logins import cluster_from, oauth_server
from tests.kafka.secured import PASSWORD

LOCAL = "127.0.0.1:1"
OAUTH = "--sasl-mechanism oauthbearer"
CLIENT = f"{OAUTH} --sasl-username admin --oauth-token-url"
MSK = "--sasl-mechanism aws-msk-iam"


@pytest.fixture
def server():
    with oauth_server(seconds=100) as server:
        yield server


@pytest.fixture
def tokens(server, monkeypatch):
    monkeypatch.setenv("SAYLINE_SASL_PASSWORD", PASSWORD)
    return cluster_from(LOCAL, f"{CLIENT} {server.url} --oauth-scope kafka").sasl.tokens


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=time.monotonic())
    monkeypatch.setattr(credentials, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_token_is_shared_for_half_its_life(server, tokens, clock):
    first = tokens.token()
    clock.now += 49
    assert tokens.token() == first
    clock.now += 2
    assert tokens.token() != first
    assert server.forms == [{"grant_type": "client_credentials", "scope": "kafka"}] * 2


def test_an_outage_of_the_server_matters_only_once_the_token_has_expired(server, tokens, clock):
    first, server.status = tokens.token(), 503
    clock.now += 60
    tokens.renew()
    clock.now += 60
    with pytest.raises(UnreachableError, match="status 503"):
        tokens.renew()
    assert tokens.token() == first


def test_a_wrong_secret_is_named_but_not_shown(tokens, monkeypatch):
    monkeypatch.setenv("SAYLINE_SASL_PASSWORD", f"not-{PASSWORD}")
    with pytest.raises(InputError, match=r"refused a token to 'admin' \(status 401\)") as caught:
        tokens.renew()
    assert PASSWORD not in str(caught.value)


@pytest.mark.parametrize("body", [b"<html>", b"[]", b"{}", b'{"access_token": "a\\u0001b"}'])
def test_a_reply_without_a_usable_token_is_bad_input(server, tokens, body):
    server.body = body
    with pytest.raises(InputError, match="token"):
        tokens.renew()


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--oauth-scope kafka", "needs --sasl-mechanism oauthbearer"),
        (f"{OAUTH} --oauth-token-url https://login.invalid", "give it as --sasl-username"),
        (f"{CLIENT} https://login.invalid --oauth-token-file token", "not both"),
        (f"{CLIENT} http://login.invalid/token", "in the clear"),
        (f"{CLIENT} file:///token", "write https://"),
        (f"{CLIENT} https://login.invalid:port", "write https://"),
        (f"{OAUTH} --oauth-extension auth=x", "NAME=VALUE"),
        (MSK, "give --aws-region"),
    ],
)
def test_settings_that_do_not_fit_are_named(aws, flags, complaint):
    with pytest.raises(InputError, match=complaint):
        cluster_from(LOCAL, flags)


@pytest.mark.parametrize(
    ("servers", "flags", "region"),
    [
        ("b-1.speech.abc.c2.kafka.eu-west-1.amazonaws.com:9098", "", "eu-west-1"),
        ("boot-abc.c1.kafka-serverless.us-east-2.amazonaws.com:9098", "", "us-east-2"),
        (LOCAL, "--aws-region eu-north-1", "eu-north-1"),
        (LOCAL, "", "ap-south-1"),
    ],
)
def test_msk_iam_signs_for_the_clusters_region_and_implies_tls(
    aws, monkeypatch, servers, flags, region
):
    monkeypatch.setenv("AWS_REGION", "ap-south-1")
    cluster = cluster_from(servers, f"{MSK} {flags}")
    query = parse_qs(urlsplit(urlsafe_b64decode(cluster.sasl.tokens.token() + "==").decode()).query)
    key, _, signed_for, service, _ = query["X-Amz-Credential"][0].split("/")
    assert (key, signed_for, service) == ("made-up-id", region, "kafka-cluster")
    assert cluster.tls


def test_missing_aws_credentials_are_named(aws, monkeypatch):
    monkeypatch.setattr("botocore.session.Session.get_credentials", lambda _: None)
    with pytest.raises(InputError, match="no AWS credentials"):
        cluster_from(LOCAL, f"{MSK} --aws-region eu-west-1").sasl.tokens.renew()


def test_a_missing_signer_prints_its_install_line(aws, monkeypatch):
    monkeypatch.setitem(sys.modules, "aws_msk_iam_sasl_signer", None)
    with pytest.raises(InputError, match=r"pip install -e '\.\[msk\]'"):
        cluster_from(LOCAL, f"{MSK} --aws-region eu-west-1").sasl.tokens.renew()
