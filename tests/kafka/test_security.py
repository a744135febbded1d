"""TLS, SASL and other client settings, from the flags to a real broker."""

import os
import socket
import ssl
import threading
import time
from contextlib import closing, contextmanager, suppress

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from deploy.broker.launcher import HOST, free_ports
from sayline.kafka.admin import WorkerTopics, create_topic
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.exactly_once import ExactlyOnce
from sayline.kafka.librdkafka import LIBRDKAFKA
from sayline.kafka.security import Sasl, Tls
from sayline.worker.transport import BatchResult, Record, TransportError, UnreachableError
from sayline_schemas.errors import InputError
from tests.brokers import PATIENCE_SECONDS, patiently, receive
from tests.kafka.logins import cluster_from, jwt, oauth_server
from tests.kafka.secured import KEY_PASSWORD, PASSWORD, make_files, secured_broker
from tests.support import run

CA = "--tls-ca ca.pem"
CERT = f"{CA} --tls-cert client.pem"
OAUTH = f"{CA} --sasl-mechanism oauthbearer"


def login(mechanism="scram-sha-512", user="admin", file="password"):
    return f"--sasl-mechanism {mechanism} --sasl-username {user} --sasl-password-file {file}"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    make_files(folder)
    return folder


@pytest.fixture(scope="module")
def broker(tmp_path_factory, files):
    with secured_broker(tmp_path_factory.mktemp("secured"), files) as broker:
        yield broker


@pytest.fixture(autouse=True)
def _among_the_files(files, monkeypatch):
    monkeypatch.chdir(files)


@pytest.fixture
def nowhere():
    return f"{HOST}:{free_ports(1)[0]}"


def is_served(cluster):
    with closing(cluster.connect(KafkaAdminClient)) as admin:
        return len(admin.describe_cluster()["brokers"]) == 1


def complaint(servers, flags):
    with pytest.raises(InputError) as caught:
        cluster_from(servers, flags).connect(KafkaProducer)
    [line] = str(caught.value).splitlines()
    assert PASSWORD not in line
    return line


@pytest.mark.parametrize(
    ("listener", "flags"),
    [
        ("SASL", f"{CA} {login('PLAIN')}"),
        ("SASL", f"{CA} {login('Scram-Sha-256')}"),
        ("SASL", f"{CA} {login()}"),
        ("BARE", login()),
        ("MUTUAL", f"{CERT} --tls-key client.key"),
        ("MUTUAL", f"{CA} --tls-cert client.both"),
        ("MUTUAL", f"{CERT} --tls-key locked.key --tls-key-password-file key-password"),
    ],
)
def test_good_credentials_are_admitted(broker, listener, flags):
    assert is_served(cluster_from(broker.servers[listener], flags))


@pytest.mark.parametrize(
    ("listener", "flags"),
    [
        ("SASL", f"{CA} {login()}"),
        ("MUTUAL", f"{CERT} --tls-key locked.key --tls-key-password-file key-password"),
        pytest.param("MUTUAL", f"{CA} --tls-cert client.both", marks=pytest.mark.slow),
        pytest.param("SASL", f"--tls {login('plain')}", marks=pytest.mark.slow),
    ],
)
def test_librdkafka_is_admitted_with_the_same_flags(broker, unique, monkeypatch, listener, flags):
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem" if "--tls " in flags else "other-ca.pem")
    cluster = cluster_from(broker.servers[listener], flags)
    route = WorkerTopics(*map(unique, ["group", "in", "out", "dead"]))
    for topic in route.names:
        create_topic(cluster, topic, 1)
    with closing(ExactlyOnce(cluster, route, library=LIBRDKAFKA)) as member:
        member.commit(BatchResult([record := Record(route.input, b"key", b"value")]))
        assert [each.record for each in receive(member, 1)] == [record]


@pytest.mark.parametrize(
    ("host", "flags", "logged"),
    [
        (HOST, f"{CA} {login(file='wrong')}", "SASL authentication error"),
        (HOST, f"--tls-ca other-ca.pem {login()}", "certificate verify failed"),
        ("localhost", f"{CA} {login()}", "certificate verify failed"),
    ],
)
def test_librdkafka_checks_for_itself_and_logs_no_password(
    broker, monkeypatch, caplog, host, flags, logged
):
    monkeypatch.setattr("sayline.kafka.librdkafka.CALL_SECONDS", 0.2)
    cluster = cluster_from(broker.servers["SASL"].replace(HOST, host), flags)
    with closing(LIBRDKAFKA.producer(cluster)) as writer:
        for _ in patiently():
            with pytest.raises(TransportError):
                writer.write([Record("topic", None, b"")])
            if logged in caplog.text:
                break
    assert PASSWORD not in caplog.text


def test_tls_alone_trusts_the_systems_cas(broker, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    assert is_served(cluster_from(broker.servers["SASL"], f"--tls {login()}"))


def test_passwords_come_from_variables_too_and_are_in_no_repr(broker, monkeypatch):
    monkeypatch.setenv("SAYLINE_SASL_PASSWORD", PASSWORD)
    monkeypatch.setenv("SAYLINE_TLS_KEY_PASSWORD", KEY_PASSWORD)
    flags = f"{CERT} --tls-key locked.key --sasl-mechanism plain --sasl-username admin"
    cluster = cluster_from(broker.servers["SASL"], flags)
    assert is_served(cluster)
    for shown in (repr(cluster), run("sayline", "tail", "--help").stdout):
        assert "sasl" in shown
        assert PASSWORD not in shown
        assert KEY_PASSWORD not in shown


def test_a_password_file_is_read_at_each_connection(broker, tmp_path):
    file = tmp_path / "rotated"
    file.write_text("stale")
    cluster = cluster_from(broker.servers["BARE"], login(file=file))
    with pytest.raises(InputError, match="refused"):
        is_served(cluster)
    file.write_text(PASSWORD)
    assert is_served(cluster)


@pytest.mark.parametrize(
    ("listener", "flags", "cause", "remedy"),
    [
        ("SASL", f"{CA} {login(file='wrong')}", "SCRAM-SHA-512 password", "--sasl-password-file"),
        ("SASL", f"{CA} {login('plain', file='wrong')}", "PLAIN password", "--sasl-password-file"),
        ("SASL", f"{CA} {login(user='nobody')}", "'nobody'", "--sasl-username"),
        ("SASL", f"--tls-ca other-ca.pem {login()}", "not trusted", "--tls-ca"),
        ("SASL", f"--tls {login()}", "not trusted", "--tls-ca"),
        ("SASL", login(), "needs TLS", "--tls"),
        ("SASL", CA, "needs SASL", "plain or scram-sha-256 or scram-sha-512"),
        ("BARE", "", "needs SASL", "--sasl-mechanism scram-sha-512"),
        ("BARE", login("plain"), "does not take PLAIN", "--sasl-mechanism scram-sha-512"),
        ("BARE", f"{CA} {login()}", "has no TLS", "no --tls"),
        ("MUTUAL", "", "needs TLS", "--tls"),
        ("MUTUAL", CA, "client certificate", "--tls-cert"),
        ("MUTUAL", f"{CA} --tls-cert stranger.pem --tls-key stranger.key", "trusts", "--tls-cert"),
        ("PLAINTEXT", CA, "has no TLS", "no --tls"),
        ("PLAINTEXT", login(), "has no SASL", "no --sasl"),
    ],
)
def test_a_refusal_is_named_with_its_remedy(broker, listener, flags, cause, remedy):
    said, advice = complaint(broker.servers[listener], flags).split(";")
    assert said.startswith(broker.servers[listener])
    assert cause in said
    assert remedy in advice


def test_a_certificate_for_another_host_is_named(broker):
    server = broker.servers["SASL"].replace(HOST, "localhost")
    assert "for another host name" in complaint(server, f"{CA} {login()}")


def test_a_certificate_with_no_key_identifier_is_named_and_can_be_taken(broker, monkeypatch):
    def as_in_python_3_13(**options):
        context = create_context(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    create_context, server = ssl.create_default_context, broker.servers["DATED"]
    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    cause, remedy = complaint(server, CA).split(";")
    assert "Missing Authority Key Identifier" in cause
    assert ("--tls-lenient" in remedy, "--tls-ca" in remedy) == (True, False)
    assert is_served(cluster_from(server, f"{CA} --tls-lenient"))
    assert "not trusted" in complaint(server, "--tls-ca other-ca.pem --tls-lenient")


@pytest.mark.parametrize("flags", [login("plain"), "--sasl-mechanism oauthbearer"])
def test_no_secret_leaves_the_machine_in_the_clear_unless_allowed(flags):
    """Making a cluster connects to nothing."""
    with pytest.raises(InputError, match=r"kafka\.invalid: .* give --tls, or --allow-cleartext"):
        cluster_from("127.0.0.1:1,kafka.invalid:1", flags)
    assert cluster_from("127.0.0.2:1,LocalHost:1,[::1]:1", flags).sasl
    for remedy in ("--tls", "--allow-cleartext-login"):
        assert cluster_from("kafka.invalid:1", f"{flags} {remedy}").sasl


def test_nor_does_one_go_to_the_brokers_that_a_loopback_server_names(nowhere, monkeypatch):
    found = nowhere, ["kafka.invalid"]
    monkeypatch.setattr("sayline.kafka.config.find_broker", lambda *_: found)
    assert complaint(nowhere, login("plain")).startswith("kafka.invalid: PLAIN without TLS")


@pytest.mark.parametrize("source", [pytest.param("file", marks=pytest.mark.slow), "server"])
def test_oauth_serves_a_member_for_longer_than_a_token_lasts(
    broker, unique, client, source, tmp_path, monkeypatch
):
    monkeypatch.setattr("sayline.kafka.librdkafka.TOKEN_SECONDS", 1)
    file = tmp_path / "token"
    file.write_text(jwt(seconds=4) + "\n")
    with oauth_server(seconds=4) as server:
        flags = {
            "file": f"{OAUTH} --oauth-token-file {file} --oauth-extension logicalCluster=a",
            "server": f"{CA} {login('oauthbearer')} --oauth-token-url {server.url}",
        }
        route = WorkerTopics(*map(unique, ["group", "in", "out", "dead"]))
        for topic in route.names:
            create_topic(Cluster(broker.servers["PLAINTEXT"]), topic, 1)
        cluster, expired_at = cluster_from(broker.servers["OAUTH"], flags[source]), time.time() + 5
        with closing(ExactlyOnce(cluster, route, library=client)) as member:
            file.write_text(jwt(seconds=600))
            while time.time() < expired_at:
                member.receive()
            member.commit(BatchResult([record := Record(route.input, b"key", b"value")]))
            assert [each.record for each in receive(member, 1)] == [record]


def test_a_token_that_the_broker_refuses_is_named_but_not_shown(broker, monkeypatch):
    monkeypatch.setenv("SAYLINE_OAUTH_TOKEN", token := jwt(seconds=-30))
    line = complaint(broker.servers["OAUTH"], OAUTH)
    assert ("refused the token; check its expiry" in line, token in line) == (True, False)


def test_msk_iam_offers_its_token_as_oauthbearer_over_tls(broker, aws):
    """Only Amazon's brokers can check that token, so ours refuses it."""
    flags = f"{CA} --sasl-mechanism aws-msk-iam --aws-region eu-west-1"
    assert "refused the token" in complaint(broker.servers["OAUTH"], flags)


def test_a_broker_that_is_down_hides_neither_a_refusal_nor_a_welcome(broker, nowhere):
    servers = f"{nowhere},{broker.servers['BARE']}"
    assert "refused the SCRAM" in complaint(servers, login(file="wrong"))
    assert is_served(cluster_from(servers, login()))


def test_a_command_says_a_wrong_password_in_one_line(broker):
    variables = {
        "SAYLINE_BOOTSTRAP_SERVERS": broker.servers["BARE"],
        "SAYLINE_SASL_MECHANISM": "SCRAM-SHA-512",
        "SAYLINE_SASL_USERNAME": "admin",
        "SAYLINE_SASL_PASSWORD": f"not-{PASSWORD}",
    }
    result = run("sayline", "tail", "topic", env=os.environ | variables)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2
    assert "refused the SCRAM-SHA-512 password of 'admin'" in line
    assert PASSWORD not in line


@contextmanager
def answering(reply):
    """A server that gives everyone these bytes and hangs up, as a proxy with no broker does."""

    def serve():
        with suppress(OSError):
            while True:
                with server.accept()[0] as connection:
                    connection.recv(4096)
                    connection.sendall(reply)

    with socket.create_server((HOST, 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"{HOST}:{server.getsockname()[1]}"
        server.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("secured", [False, True])
@pytest.mark.parametrize("reply", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\0\0\0\1\0"])
def test_a_server_that_hangs_up_or_is_not_kafka_has_refused_nothing(files, reply, secured):
    security = (Tls(), Sasl("PLAIN", "admin", files / "password")) if secured else ()
    with answering(reply) as server, pytest.raises(UnreachableError, match="no Kafka broker"):
        Cluster(server, 0.3, *security).connect(KafkaAdminClient)


def test_waiting_for_a_silent_server_leaves_no_thread_behind():
    before = set(threading.enumerate())
    with socket.create_server((HOST, 0)) as silent, pytest.raises(UnreachableError, match="timed"):
        Cluster(f"{HOST}:{silent.getsockname()[1]}", 0.1).connect(KafkaAdminClient)
    assert set(threading.enumerate()) <= before


@pytest.mark.slow
@pytest.mark.parametrize("listener", ["SASL", "MUTUAL", "PLAINTEXT"])
def test_a_broker_that_stops_and_starts_is_never_said_to_refuse(broker, files, listener):
    security = {
        "SASL": (Tls(files / "ca.pem"), Sasl("SCRAM-SHA-512", "admin", files / "password")),
        "MUTUAL": (Tls(files / "ca.pem", files / "client.both"),),
        "PLAINTEXT": (),
    }
    cluster = Cluster(broker.servers[listener], 0.5, *security[listener])
    restart = threading.Thread(target=lambda: (broker.node.stop(), broker.node.start()))
    restart.start()
    was_down = False
    for _ in patiently():
        try:
            cluster.connect(KafkaAdminClient).close()
        except UnreachableError:
            was_down = True
        else:
            if was_down and not restart.is_alive():
                break
    broker.node.wait_until_ready()
    assert is_served(cluster)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--tls-ca absent", "--tls-ca absent: No such file"),
        ("--tls-ca password", "holds no certificate"),
        ("--tls-key client.key", "give --tls-cert"),
        (CERT, "that --tls-key is given"),
        (f"{CERT} --tls-key absent", "--tls-key absent: No such file"),
        (f"{CERT} --tls-key stranger.key", "belongs to another certificate"),
        (f"{CERT} --tls-key locked.key", "set SAYLINE_TLS_KEY_PASSWORD"),
        (f"{CERT} --tls-key locked.key --tls-key-password-file wrong", "the key's password"),
        ("--sasl-username admin", "needs both"),
        ("--sasl-mechanism plain", "needs both"),
        ("--sasl-mechanism plain --sasl-username admin", "set SAYLINE_SASL_PASSWORD"),
        (login(file="absent"), "--sasl-password-file absent: No such file"),
        (login(file="empty"), "put the password in it"),
        (f"--client-setting {PASSWORD}", "write NAME=VALUE"),
        (f"--client-setting sasl.jaas.config={PASSWORD}", "use the --tls and --sasl flags"),
        ("--client-setting linger=5", "did you mean linger_ms"),
        ("--client-setting linger_ms=-5", "whole number"),
        ("--client-setting check_crcs=maybe", "true or false"),
        ("--client-setting selector=poll", "only numbers"),
        ("--client-setting enable.auto.commit=true", "only with its answer"),
        ("--client-setting acks=1", "neither lost nor repeated"),
        ("--client-setting group.instance.id=a", "static member"),
    ],
)
def test_a_wrong_setting_is_named_without_a_broker(nowhere, flags, expected):
    assert expected in complaint(nowhere, flags)


def test_client_settings_reach_the_clients_that_know_them_and_override_ours(broker):
    given = ["session.timeout.ms=9000", "check_crcs=False", "compression.type=gzip"]
    flags = " ".join(f"--client-setting {each}" for each in given)
    cluster = cluster_from(broker.servers["PLAINTEXT"], flags)
    with closing(cluster.connect(KafkaConsumer, session_timeout_ms=6000)) as consumer:
        assert consumer.config["session_timeout_ms"] == 9000
        assert consumer.config["check_crcs"] is False
    with closing(cluster.connect(KafkaProducer)) as producer:
        assert producer.config["compression_type"] == "gzip"


@pytest.mark.parametrize("setting", ["compression_type=rar", "delivery_timeout_ms=1"])
def test_a_value_that_the_client_rejects_is_bad_input(broker, setting):
    line = complaint(broker.servers["PLAINTEXT"], f"--client-setting {setting}")
    assert line.startswith("--client-setting: ")


def test_a_transaction_timeout_that_the_broker_rejects_is_bad_input(broker):
    flags = "--client-setting transaction_timeout_ms=2000000000"
    cluster = cluster_from(broker.servers["PLAINTEXT"], flags)
    with (
        closing(cluster.connect(KafkaProducer, transactional_id="patient")) as producer,
        pytest.raises(InputError, match="transaction_timeout_ms is outside"),
        trying_to("start"),
    ):
        producer.init_transactions()


@pytest.mark.slow
def test_a_session_timeout_that_the_broker_rejects_ends_a_worker(broker):
    server = broker.servers["PLAINTEXT"]
    for topic in ("dialogue.acts", "dialogue.responses", "sayline.dead-letters"):
        create_topic(Cluster(server), topic, 1)
    flags = ["--bootstrap-servers", server, "--client-setting", "session_timeout_ms=2000"]
    result = run("sayline", "worker", "nlg", *flags, timeout=PATIENCE_SECONDS)
    assert result.returncode == 2
    assert "session_timeout_ms is outside" in result.stderr.splitlines()[-1]
