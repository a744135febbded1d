"""A real broker with a listener for each kind of security, ACLs on, and certificates to match."""

import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import which

from deploy.broker.launcher import HOST, MissingError, Node, free_ports, new_cluster_id, single_node
from tests.support import missing

PASSWORD = "correct-horse"
KEY_PASSWORD = "battery-staple"
LISTENERS = {
    "PLAINTEXT": "PLAINTEXT",
    "MUTUAL": "SSL",
    "SASL": "SASL_SSL",
    "BARE": "SASL_PLAINTEXT",
    "OAUTH": "SASL_SSL",
    "DATED": "SSL",
}
MODULES = "org.apache.kafka.common.security"


@dataclass(frozen=True)
class SecuredBroker:
    """`admin`, the certificate `client` and the plain port may do anything; `worker`, nothing."""

    node: Node
    files: Path
    servers: dict[str, str]


def make_files(folder):
    """Two CAs; `broker` and `client`, signed by `ca`; `stranger`, by `other-ca`; passwords.

    `dated` is the broker's too, but has no Authority Key Identifier.
    """
    if not which("openssl"):
        missing("openssl: install it, so that `openssl` is on the PATH")

    def openssl(arguments):
        subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)

    def certify(name, options):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        openssl(f"req -x509 -days 2 -subj /CN={name} {key} -out {name}.pem {options}")

    for name in ("ca", "other-ca"):
        certify(name, "-addext keyUsage=keyCertSign")
    leaf = f"-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:{HOST}"
    for name, ca in [("broker", "ca"), ("client", "ca"), ("stranger", "other-ca")]:
        certify(name, f"-CA {ca}.pem -CAkey {ca}.key {leaf}")
    certify("dated", f"-CA ca.pem -CAkey ca.key {leaf} -addext authorityKeyIdentifier=none")
    openssl(f"pkey -in client.key -aes256 -passout pass:{KEY_PASSWORD} -out locked.key")
    for name in ("broker", "client", "dated"):
        both = [(folder / f"{name}.{part}").read_text() for part in ("key", "pem")]
        (folder / f"{name}.both").write_text("".join(both))
    (folder / "password").write_text(f"{PASSWORD}\n")
    (folder / "key-password").write_text(f"{KEY_PASSWORD}\r\n")
    (folder / "wrong").write_text(f"not-{PASSWORD}\n")
    (folder / "empty").write_text("\n")


@contextmanager
def secured_broker(folder, files):
    *ports, controller_port = free_ports(len(LISTENERS) + 1)
    servers = {name: f"{HOST}:{port}" for name, port in zip(LISTENERS, ports, strict=True)}
    properties = single_node(ports[0], controller_port)
    properties |= _listeners(servers, controller_port) | _security(files)
    users = [
        f"SCRAM-SHA-{bits}=[name={name},password={PASSWORD}]"
        for bits in (256, 512)
        for name in ("admin", "worker")
    ]
    try:
        node = Node(folder, properties, new_cluster_id(), users)
    except MissingError as error:
        missing(error)
    with node:
        node.wait_until_ready()
        yield SecuredBroker(node, files, servers)


def _listeners(servers, controller_port):
    listeners = ",".join(f"{name}://{server}" for name, server in servers.items())
    protocols = LISTENERS | {"CONTROLLER": "PLAINTEXT"}
    return {
        "listeners": f"{listeners},CONTROLLER://{HOST}:{controller_port}",
        "advertised.listeners": listeners,
        "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
    }


def _security(files):
    scram = f"{MODULES}.scram.ScramLoginModule required;"
    plain = f'{MODULES}.plain.PlainLoginModule required user_admin="{PASSWORD}";'
    oauth = (
        f"{MODULES}.oauthbearer.OAuthBearerLoginModule required"
        ' unsecuredLoginStringClaim_sub="admin";'
    )
    return {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": files / "broker.both",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": files / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl.plain.sasl.jaas.config": plain,
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": scram,
        "listener.name.bare.sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.bare.scram-sha-512.sasl.jaas.config": scram,
        # Kafka's own validator for trials: it takes an unsigned JWT, and checks its times.
        "listener.name.oauth.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.oauth.oauthbearer.sasl.jaas.config": oauth,
        "listener.name.oauth.oauthbearer.connections.max.reauth.ms": "2000",
        "listener.name.dated.ssl.keystore.location": files / "dated.both",
        "listener.name.dated.ssl.keystore.type": "PEM",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:admin;User:CN=client",
    }
