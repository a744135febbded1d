"""Recognisers' names for languages: `en`, `en-GB`, `en_us` or `english`."""

import re

# Whisper's service gives names where all the others give codes.
_CODES = {
    "arabic": "ar",
    "chinese": "zh",
    "dutch": "nl",
    "eng": "en",
    "english": "en",
    "french": "fr",
    "german": "de",
    "hindi": "hi",
    "italian": "it",
    "japanese": "ja",
    "korean": "ko",
    "polish": "pl",
    "portuguese": "pt",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
    "turkish": "tr",
    "ukrainian": "uk",
}
_NOT_STATED = frozenset({"", "auto", "mul", "multi", "und", "unknown"})


def same_language(first: str, second: str) -> bool:
    """Compare two languages without their regions. One that is not stated could be any."""
    codes = {_code(first), _code(second)}
    return len(codes - _NOT_STATED) < 2


def _code(language: str) -> str:
    name = re.split("[-_]", language.strip().lower())[0]
    return _CODES.get(name, name)
