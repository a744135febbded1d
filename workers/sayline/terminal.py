"""Showing what people said, which must not steer the terminal."""


def printable(text: str) -> str:
    """Spell out control characters, line ends among them."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
