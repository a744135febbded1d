"""Refusing a message, with a code that programs can act on."""

from sayline_schemas.errors import InputError


class RefusedError(InputError):
    """Bad input with a failure code of its own. Any other `InputError` has the code `invalid`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
