"""Where secrets are kept, and where they may go in the clear."""

import os
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from sayline.files import SURROGATE
from sayline_schemas.errors import InputError


@dataclass(frozen=True)
class Password:
    """Where a password is: in `file` if there is one, or else in `variable`. It holds no secret."""

    variable: str
    flag: str
    file: Path | None = None
    noun: str = "password"

    def read(self) -> str:
        if self.file:
            text = read_file(self.flag, self.file).decode("utf-8-sig", "surrogateescape")
            password, place = text.removesuffix("\n").removesuffix("\r"), f"{self.flag} {self.file}"
        elif self.variable in os.environ:
            password, place = os.environ[self.variable], self.variable
        else:
            raise InputError(f"a {self.noun} is needed; give {self.flag}, or set {self.variable}")
        if not password or SURROGATE.search(password):
            raise InputError(f"{place}: empty, or not UTF-8 text; put the {self.noun} in it")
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
