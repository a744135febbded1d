"""Passwords from files and variables, and OAuth tokens from a file, a server or AWS's signer."""

import json
import math
import os
import re
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from ipaddress import ip_address
from pathlib import Path
from threading import Lock
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode, urlsplit
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import structlog
from kafka.net.sasl.oauth import AbstractTokenProvider

from sayline.extras import needing
from sayline.files import SURROGATE
from sayline.worker.transport import UnreachableError
from sayline_schemas.errors import InputError

log = structlog.get_logger()


REQUEST_SECONDS = 3  # short, since heartbeats wait for it and a Kafka session lasts 6 s
DEFAULT_LIFETIME = 60  # in seconds, for a token whose server gives none
MAX_REPLY_BYTES = 2**20
_REFUSALS = range(HTTPStatus.MULTIPLE_CHOICES, HTTPStatus.REQUEST_TIMEOUT)
TokenSource = Callable[[], tuple[str, float]]
"""Gets a token, and says for how many seconds it is good."""


@dataclass(frozen=True)
class Password:
    """Where to read a password: from `file` if given, or else from `variable`."""

    variable: str
    flag: str
    file: Path | None = None
    noun: str = "password"

    def read(self) -> str:
        if self.file:
            text = read_file(self.flag, self.file).decode("utf-8-sig", "surrogateescape")
            password, location = (
                text.removesuffix("\n").removesuffix("\r"),
                f"{self.flag} {self.file}",
            )
        elif self.variable in os.environ:
            password, location = os.environ[self.variable], self.variable
        else:
            raise InputError(f"a {self.noun} is needed; give {self.flag}, or set {self.variable}")
        if not password or SURROGATE.search(password):
            raise InputError(f"{location}: empty, or not UTF-8 text; put the {self.noun} in it")
        return password


def sasl_password(file: Path | None) -> Password:
    return Password("SAYLINE_SASL_PASSWORD", "--sasl-password-file", file)


def read_file(flag: str, file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"{flag} {file}: {error.strerror}; give a readable file") from None


def is_loopback(host: str) -> bool:
    """Whether the name or address can only be this machine. No name is looked up."""
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """The token that all of a process's clients share. It is renewed halfway through its life."""

    def __init__(self, source: TokenSource, extensions: Mapping[str, str] | None = None) -> None:
        self._source, self._extensions = source, dict(extensions or {})
        self._token, self._renew_at, self._expires_at = "", -math.inf, -math.inf
        self._lock = Lock()

    def renew(self) -> None:
        """Get a new token if one is due. An outage raises only once the last token has expired."""
        with self._lock:
            if (now := time.monotonic()) < self._renew_at:
                return
            try:
                token, seconds = self._source()
            except UnreachableError:
                if now >= self._expires_at:
                    raise
                self._renew_at = min(self._expires_at, now + 10 * REQUEST_SECONDS)
                return
            if not re.fullmatch(r"[!-~]+", token):
                raise InputError("the OAuth token has spaces or is not ASCII; give the token alone")
            self._token, self._renew_at, self._expires_at = token, now + seconds / 2, now + seconds

    def token(self) -> str:
        """Return the newest token. This never raises, since clients call it on their threads."""
        try:
            self.renew()
        except (InputError, UnreachableError) as error:
            log.warning("could not renew the token", reason=str(error))
        return self._token

    def extensions(self) -> dict[str, str]:
        return self._extensions


@dataclass(frozen=True)
class GivenToken:
    """A token that another program keeps fresh. It is read again for each connection."""

    file: Path | None

    def __call__(self) -> tuple[str, float]:
        return Password("SAYLINE_OAUTH_TOKEN", "--oauth-token-file", self.file, "token").read(), 0


@dataclass(frozen=True)
class ClientCredentials:
    """Gets a token with OAuth 2.0's client credentials grant (RFC 6749, section 4.4)."""

    url: str
    client_id: str
    secret: Password
    scope: str | None = None
    context: Callable[[], ssl.SSLContext] = field(default=ssl.create_default_context, repr=False)

    def __call__(self) -> tuple[str, float]:
        direct = [ProxyHandler({})] if is_loopback(urlsplit(self.url).hostname or "") else []
        opener = build_opener(HTTPSHandler(context=self.context()), *direct)
        try:
            with opener.open(self._request(), timeout=REQUEST_SECONDS) as reply:
                body = reply.read(MAX_REPLY_BYTES)
        except HTTPError as error:
            error.close()
            if error.code not in _REFUSALS:
                raise UnreachableError(f"{self.url}: no token, but status {error.code}") from None
            raise InputError(
                f"{self.url}: it refused a token to {self.client_id!r} (status {error.code}); "
                "check the address, --sasl-username, the password and --oauth-scope"
            ) from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise InputError(
                    f"{self.url}: its certificate is not trusted ({cause.verify_message}); "
                    "add the CA that signed it to --tls-ca"
                ) from None
            raise UnreachableError(f"{self.url}: no token ({cause})") from None
        try:
            fields = json.loads(body)
            return str(fields["access_token"]), float(fields.get("expires_in", DEFAULT_LIFETIME))
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{self.url}: its reply has no token; check the address") from None

    def _request(self) -> Request:
        form = {"grant_type": "client_credentials"} | ({"scope": self.scope} if self.scope else {})
        request = Request(self.url, urlencode(form).encode())
        login = f"{quote_plus(self.client_id)}:{quote_plus(self.secret.read())}".encode()
        request.add_unredirected_header("Authorization", f"Basic {b64encode(login).decode()}")
        return request


@dataclass(frozen=True)
class MskIam:
    """A token signed with the AWS credentials that the SDK finds, such as a pod's role."""

    region: str

    def __call__(self) -> tuple[str, float]:
        with needing("msk"):
            from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
        try:
            token, _ = MSKAuthTokenProvider.generate_auth_token(self.region)
        except (AttributeError, ValueError):  # how the signer fails when the SDK finds none
            raise InputError(
                "aws-msk-iam: no AWS credentials were found; "
                "give the process a role, or set AWS_PROFILE or AWS_ACCESS_KEY_ID"
            ) from None
        except Exception as error:  # the SDK's own, while it asks AWS for a role's credentials
            raise UnreachableError(f"aws-msk-iam: no token ({error})") from None
        # The token claims 15 minutes, but it expires sooner if the role's credentials do.
        return token, DEFAULT_LIFETIME
