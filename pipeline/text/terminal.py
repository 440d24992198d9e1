"""Text for a terminal."""


def printable(line: str) -> str:
    """Control characters as escapes: names come from logs, and must not steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
