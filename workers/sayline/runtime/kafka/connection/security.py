"""TLS and SASL. Files are read for each connection, so that a rotated secret is picked up."""

import os
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sayline.files import SURROGATE
from sayline_schemas.errors import InputError


@dataclass(frozen=True)
class Password:
    """Where a password is: in `file` if there is one, or else in `variable`. It holds no secret."""

    variable: str
    flag: str
    file: Path | None = None

    def read(self) -> str:
        if self.file:
            text = _read(self.flag, self.file).decode("utf-8-sig", "surrogateescape")
            password, place = text.removesuffix("\n").removesuffix("\r"), f"{self.flag} {self.file}"
        elif self.variable in os.environ:
            password, place = os.environ[self.variable], self.variable
        else:
            raise InputError(f"a password is needed; give {self.flag}, or set {self.variable}")
        if not password or SURROGATE.search(password):
            raise InputError(f"{place}: empty, or not UTF-8 text; put the password in it")
        return password


@dataclass(frozen=True)
class Tls:
    """Whom to trust and, for mutual TLS, who we are. The files are PEM."""

    ca: Path | None = None
    certificate: Path | None = None
    key: Path | None = None
    key_password_file: Path | None = None

    def __post_init__(self) -> None:
        if (self.key or self.key_password_file) and not self.certificate:
            raise InputError("a TLS key is of no use without its certificate; give --tls-cert")

    def context(self) -> ssl.SSLContext:
        """TLS 1.2 or later, checking the broker's certificate and its host name."""
        # OpenSSL's own error does not say which file it could not open.
        files = {"--tls-ca": self.ca, "--tls-cert": self.certificate, "--tls-key": self.key}
        for flag, file in files.items():
            if file:
                _read(flag, file)
        try:
            context = ssl.create_default_context(cafile=self.ca)
        except ssl.SSLError:
            raise InputError(
                f"--tls-ca {self.ca}: it holds no certificate; give the CA's, as PEM"
            ) from None
        if self.certificate:
            self._identify(context, self.certificate)
        return context

    def key_password(self) -> str:
        variable, flag = "SAYLINE_TLS_KEY_PASSWORD", "--tls-key-password-file"
        return Password(variable, flag, self.key_password_file).read()

    def _identify(self, context: ssl.SSLContext, certificate: Path) -> None:
        try:
            # OpenSSL calls this only for an encrypted key. Given nothing, it would prompt.
            context.load_cert_chain(certificate, self.key, self.key_password)
        except ssl.SSLError as error:
            if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
                cause = "the key belongs to another certificate; give this one's as --tls-key"
            else:
                cause = (
                    "it or its key could not be read; check that both are PEM, "
                    "that --tls-key is given if the key is apart, and the key's password"
                )
            raise InputError(f"--tls-cert {certificate}: {cause}") from None


@dataclass(frozen=True)
class Sasl:
    """A user's name, and how to prove it. `mechanism` is in capitals, as Kafka spells it."""

    mechanism: str
    username: str
    password_file: Path | None = None

    def password(self) -> str:
        return Password("SAYLINE_SASL_PASSWORD", "--sasl-password-file", self.password_file).read()


def security_protocol(tls: Tls | None, sasl: Sasl | None) -> str:
    protocol = "SSL" if tls else "PLAINTEXT"
    return f"SASL_{protocol}" if sasl else protocol


def security_settings(tls: Tls | None, sasl: Sasl | None) -> dict[str, Any]:
    """What kafka-python needs, the password among it: never log the result."""
    return {
        "security_protocol": security_protocol(tls, sasl),
        "ssl_context": tls and tls.context(),
        "sasl_mechanism": sasl and sasl.mechanism,
        "sasl_plain_username": sasl and sasl.username,
        "sasl_plain_password": sasl and sasl.password(),
    }


def _read(flag: str, file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"{flag} {file}: {error.strerror}; give a readable file") from None
