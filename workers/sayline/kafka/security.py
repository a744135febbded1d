"""TLS and SASL settings. Files are read for each connection, so a rotated secret is picked up."""

import os
import re
import ssl
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sayline.kafka.credentials import (
    ClientCredentials,
    GivenToken,
    MskIam,
    Password,
    Tokens,
    TokenSource,
    is_loopback,
    read_file,
    sasl_password,
)
from sayline_schemas.errors import InputError

OAUTHBEARER = "OAUTHBEARER"
MSK_IAM = "AWS-MSK-IAM"
MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", OAUTHBEARER, MSK_IAM)

_MSK_HOST = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")


@dataclass(frozen=True)
class Tls:
    """The CAs to trust and, for mutual TLS, our own certificate. The files are PEM.

    `lenient` turns off the strict checks of a certificate's form that Python 3.13 added.
    """

    ca: Path | None = None
    certificate: Path | None = None
    key: Path | None = None
    key_password_file: Path | None = None
    lenient: bool = False

    def __post_init__(self) -> None:
        if (self.key or self.key_password_file) and not self.certificate:
            raise InputError("a TLS key is of no use without its certificate; give --tls-cert")

    def context(self) -> ssl.SSLContext:
        """Return a context for TLS 1.2 or later that checks the certificate and host name."""
        # OpenSSL's own error does not say which file it could not open.
        files = {"--tls-ca": self.ca, "--tls-cert": self.certificate, "--tls-key": self.key}
        for flag, file in files.items():
            if file:
                read_file(flag, file)
        try:
            context = ssl.create_default_context(cafile=self.ca)
        except ssl.SSLError:
            raise InputError(
                f"--tls-ca {self.ca}: it holds no certificate; give the CA's, as PEM"
            ) from None
        if self.lenient:
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if self.certificate:
            self._load_certificate(context, self.certificate)
        return context

    def context_with_system_cas(self) -> ssl.SSLContext:
        """Return a context that also trusts the system's CAs, for an OAuth server."""
        context = self.context()
        context.load_default_certs()
        return context

    def key_password(self) -> str:
        variable, flag = "SAYLINE_TLS_KEY_PASSWORD", "--tls-key-password-file"
        return Password(variable, flag, self.key_password_file).read()

    def _load_certificate(self, context: ssl.SSLContext, certificate: Path) -> None:
        try:
            # OpenSSL calls `key_password` only for an encrypted key. Without it, it would prompt.
            context.load_cert_chain(certificate, self.key, self.key_password)
        except ssl.SSLError as error:
            if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
                cause = "the key belongs to another certificate; give this one's as --tls-key"
            else:
                cause = (
                    "it or its key could not be read; check that both are PEM, "
                    "that --tls-key is given if the key is in its own file, and the key's password"
                )
            raise InputError(f"--tls-cert {certificate}: {cause}") from None


@dataclass(frozen=True)
class Sasl:
    """A user's name and password, or else tokens. `mechanism` is spelt as Kafka spells it.

    `cleartext` allows a secret to cross a network without TLS.
    """

    mechanism: str
    username: str | None = None
    password_file: Path | None = None
    tokens: Tokens | None = None
    cleartext: bool = False

    def password(self) -> str | None:
        return None if self.tokens else sasl_password(self.password_file).read()

    def check_without_tls(self, hosts: Iterable[str]) -> None:
        """Raise InputError if the secret would leave this machine unencrypted.

        SCRAM passes, since it sends only a proof of the secret.
        """
        if self.cleartext or self.mechanism.startswith("SCRAM"):
            return
        for host in hosts:
            if not is_loopback(host):
                raise InputError(
                    f"{host}: {self.mechanism} without TLS would send the secret in the clear; "
                    "give --tls, or --allow-cleartext-login if the network is encrypted"
                )


def security_protocol(tls: Tls | None, sasl: Sasl | None) -> str:
    protocol = "SSL" if tls else "PLAINTEXT"
    return f"SASL_{protocol}" if sasl else protocol


def security_settings(tls: Tls | None, sasl: Sasl | None) -> dict[str, Any]:
    """Return kafka-python's security settings. They hold the password, so never log them."""
    if sasl and sasl.tokens:
        sasl.tokens.renew()
    return {
        "security_protocol": security_protocol(tls, sasl),
        "ssl_context": tls and tls.context(),
        "sasl_mechanism": sasl and sasl.mechanism,
        "sasl_plain_username": sasl and sasl.username,
        "sasl_plain_password": sasl and sasl.password(),
        "sasl_oauth_token_provider": sasl and sasl.tokens,
    }


@dataclass(frozen=True)
class Login:
    """The SASL and OAuth flags as the user gave them. `mechanism` is in capitals."""

    mechanism: str | None
    username: str | None
    password_file: Path | None
    token_file: Path | None
    token_url: str | None
    scope: str | None
    extensions: Sequence[str]  # each NAME=VALUE
    aws_region: str | None
    cleartext: bool

    def sasl(self, servers: str, tls: Tls | None) -> Sasl | None:
        """Check that the settings fit together, and return the login that they make, if any."""
        oauth = self.token_file, self.token_url, self.scope, *self.extensions
        if any(each is not None for each in oauth) and self.mechanism != OAUTHBEARER:
            raise InputError("an --oauth-* setting needs --sasl-mechanism oauthbearer; give it")
        if self.mechanism == MSK_IAM:
            return Sasl(OAUTHBEARER, tokens=Tokens(MskIam(self._region(servers))))
        if self.mechanism == OAUTHBEARER:
            tokens = Tokens(self._token_source(tls), dict(map(_parse_extension, self.extensions)))
            return Sasl(OAUTHBEARER, tokens=tokens, cleartext=self.cleartext)
        if self.mechanism and self.username:
            return Sasl(self.mechanism, self.username, self.password_file, cleartext=self.cleartext)
        if self.mechanism or self.username or self.password_file:
            raise InputError("SASL needs both --sasl-mechanism and --sasl-username; give the two")
        return None

    def _token_source(self, tls: Tls | None) -> TokenSource:
        """Return the OAuth server's client or, with no `token_url`, the token that is given."""
        if not (url := self.token_url):
            return GivenToken(self.token_file)
        if self.token_file:
            raise InputError("give --oauth-token-url or --oauth-token-file, not both")
        if not self.username:
            raise InputError("--oauth-token-url needs the client's id; give it as --sasl-username")
        self._check_url(url)
        context = tls.context_with_system_cas if tls else ssl.create_default_context
        secret = sasl_password(self.password_file)
        return ClientCredentials(url, self.username, secret, self.scope, context)

    def _check_url(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            host = parts.hostname if parts.port != 0 and not parts.username else None
        except ValueError:
            host = None
        if not host or parts.scheme not in ("http", "https") or not re.fullmatch("[!-~]+", url):
            raise InputError("--oauth-token-url: write https://HOST/PATH")
        if parts.scheme == "http" and not (is_loopback(host) or self.cleartext):
            raise InputError(
                "--oauth-token-url: http would send the password in the clear; "
                "use https, or give --allow-cleartext-login"
            )

    def _region(self, servers: str) -> str:
        in_name = _MSK_HOST.search(servers)
        variable = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
        if region := self.aws_region or (in_name and in_name[1]) or variable:
            return region
        raise InputError("aws-msk-iam needs the cluster's region; give --aws-region")


def _parse_extension(assignment: str) -> tuple[str, str]:
    """Split NAME=VALUE. RFC 7628 allows only letters in a name, and reserves `auth`."""
    if not (parts := re.fullmatch(r"(?!auth=)([A-Za-z]+)=([ -~]+)", assignment)):
        raise InputError("--oauth-extension: write NAME=VALUE, with only letters in the name")
    return parts[1], parts[2]
