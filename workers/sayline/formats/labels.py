"""Sound labels, such as `[door slams]`, and redaction tags, such as `[PII]`.

Both stay in the text as they came. A tag stands for words that were said, and a label does not.
"""

import re

_NOTES = "\N{EIGHTH NOTE}\N{BEAMED EIGHTH NOTES}\N{MUSICAL NOTE}\N{MULTIPLE MUSICAL NOTES}"
_SUNG = rf"[{_NOTES}]+[^{_NOTES}]{{1,200}}[{_NOTES}]+"
_BRACKETED = r"\[[^\[\]]{1,80}\]"
_PARENTHESISED = r"\(\s?[^\W\d_][^()\d]{3,80}\)"
_LABEL = re.compile(rf"(?:{_SUNG}|{_BRACKETED}|{_PARENTHESISED})\W*")
_SOUNDS = (
    "APPLAU|BEEP|BREATH|CHEER|CHUCKL|CLAP|COUGH|CROSSTALK|CRY|GASP|GROAN|INAUDIBLE|LAUGH|MUSIC"
    "|NOISE|SCREAM|SIGH|SILENCE|SINGING|SOUND|STATIC|UNINTELLIGIBLE"
)

REDACTION_TAG = re.compile(rf"\[(?:(?!{_SOUNDS})[A-Z][A-Z\d_]*|(?i:redacted))\]")
TEXT_TOKEN = re.compile(rf"(?:{_SUNG}|{_BRACKETED})\S*|\S+")
"""A word, or a whole label. In a text that a person wrote, parentheses hold words."""
TRANSCRIPT_TOKEN = re.compile(rf"{_PARENTHESISED}\S*|{TEXT_TOKEN.pattern}")
"""A word, or a whole label, as recognisers and captions write them."""


def is_sound_label(token: str) -> bool:
    """Tell whether a token describes a sound or holds a song's words, with or without a mark."""
    return _LABEL.fullmatch(token) is not None and not REDACTION_TAG.match(token)
