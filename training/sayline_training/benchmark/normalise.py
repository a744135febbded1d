"""The forms in which texts are compared. Each is lower-case tokens with one space between them."""

import re

from sayline_training.benchmark.texts import REWRITES, join_suffixes


def corpus_form(text: str) -> str:
    """A reference: it loses its final mark, but only one that stands apart and is the very end."""
    return output_form(re.sub(r" [.?!]\Z", "", text))


def output_form(text: str) -> str:
    """A system's text: it keeps its final mark, and pays for it."""
    glued = text.replace(" - ", "")
    return re.sub(r"(?<!\S)\d+( \d+)+(?!\S)", lambda run: run[0].replace(" ", ""), _tokens(glued))


def readable_form(text: str) -> str:
    """A text without regard to case, spacing, final marks, a or an, or split suffixes."""
    text = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    tokens = _tokens(join_suffixes(re.sub(r" 's\b", "'s", text)))
    return re.sub(r"(?<!\S)an(?!\S)", "a", tokens).rstrip(" .?!")


def _tokens(text: str) -> str:
    text = re.sub(r"\(?(\d{3})\)?[-.\s]?(\d{3})[-.\s]?(\d{4})", r"\1\2\3", text.lower())
    text = re.sub(r'[":<>@]', "", text).replace(";", ",").replace("/", " and ")
    text = re.sub(r"(?!(?<=\d).\d)([?.,!])", r" \1 ", text)
    words = (word.strip("'") for word in text.split())
    text = " ".join(REWRITES.get(word, word) for word in words)
    return " ".join(text.replace(". .", ".").replace("'s", " 's").split())
