"""From the user's choice of SASL mechanism and its settings to a login."""

import os
import re
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from sayline.kafka.credentials import (
    ClientCredentials,
    GivenToken,
    MskIam,
    Tokens,
    TokenSource,
)
from sayline.kafka.credentials_secrets import is_loopback, sasl_password
from sayline.kafka.security import OAUTHBEARER, Sasl, Tls
from sayline_schemas.errors import InputError

MSK_IAM = "AWS-MSK-IAM"
_MSK_HOST = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")


@dataclass(frozen=True)
class OAuth:
    """The settings of an OAuth login. With no `token_url`, the token is given."""

    token_file: Path | None = None
    token_url: str | None = None
    scope: str | None = None
    extensions: Sequence[str] = ()  # each NAME=VALUE


@dataclass(frozen=True)
class Login:
    """What the user gave. `mechanism` is in capitals."""

    mechanism: str | None
    username: str | None
    password_file: Path | None
    oauth: OAuth
    aws_region: str | None
    cleartext: bool

    def sasl(self, servers: str, tls: Tls | None) -> Sasl | None:
        """Check that the settings fit together, and return the login that they make, if any."""
        if self.oauth != OAuth() and self.mechanism != OAUTHBEARER:
            raise InputError("an --oauth-* setting needs --sasl-mechanism oauthbearer; give it")
        if self.mechanism == MSK_IAM:
            return Sasl(OAUTHBEARER, tokens=Tokens(MskIam(self._region(servers))))
        if self.mechanism == OAUTHBEARER:
            tokens = Tokens(self._source(tls), dict(map(_extension, self.oauth.extensions)))
            return Sasl(OAUTHBEARER, tokens=tokens, cleartext=self.cleartext)
        if self.mechanism and self.username:
            return Sasl(self.mechanism, self.username, self.password_file, cleartext=self.cleartext)
        if self.mechanism or self.username or self.password_file:
            raise InputError("SASL needs both --sasl-mechanism and --sasl-username; give the two")
        return None

    def _source(self, tls: Tls | None) -> TokenSource:
        if not (url := self.oauth.token_url):
            return GivenToken(self.oauth.token_file)
        if self.oauth.token_file:
            raise InputError("give --oauth-token-url or --oauth-token-file, not both")
        if not self.username:
            raise InputError("--oauth-token-url needs the client's id; give it as --sasl-username")
        self._check_url(url)
        context = tls.context_with_system_cas if tls else ssl.create_default_context
        secret = sasl_password(self.password_file)
        return ClientCredentials(url, self.username, secret, self.oauth.scope, context)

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


def _extension(assignment: str) -> tuple[str, str]:
    """RFC 7628 allows only letters in a name, and keeps `auth` for the token."""
    if not (parts := re.fullmatch(r"(?!auth=)([A-Za-z]+)=([ -~]+)", assignment)):
        raise InputError("--oauth-extension: write NAME=VALUE, with only letters in the name")
    return parts[1], parts[2]
