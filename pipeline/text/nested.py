"""JSON, with a limit on nesting."""

import json
import re
from itertools import accumulate
from typing import Any

from pipeline.errors import RefusedFileError

MAX_DEPTH = 100

_ESCAPE = re.compile(r"\\.", re.DOTALL)
_NOT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


def load_json(text: str) -> Any:
    """Return the value that `text` holds."""
    check_depth(text)
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        refuse_loose_json(text, error.pos)
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        fault = "is cut off" if is_cut else f"is damaged ({error.msg.removesuffix(' at')})"
        raise RefusedFileError(
            f"its JSON {fault} at line {error.lineno}, column {error.colno}. Get a fresh copy."
        ) from None
    except ValueError:
        raise RefusedFileError("its JSON holds a number of thousands of digits. Get a fresh copy.") from None


def refuse_loose_json(text: str, fault_at: int) -> None:
    """Refuse JSON by its cause if a parser stopped at a comment, a code fence or a trailing comma."""
    before = text[:fault_at].rstrip()
    after = text[fault_at : fault_at + 200].lstrip()
    if after.startswith(("//", "/*", "#", "```")):
        raise RefusedFileError("it has a comment or a code fence, which JSON does not allow. Remove it.")
    if re.match(r",\s*[]}]", after) or (before.endswith(",") and after.startswith(("]", "}"))):
        raise RefusedFileError(
            "it has a comma before a closing bracket, which JSON does not allow. Remove it."
        )


def json_within(text: str, start: int = 0) -> Any:
    """Return the value that begins at `start`, whatever follows it; None if there is no valid one."""
    check_depth(text[start:])
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)[0]
    except ValueError:
        return None


def check_depth(text: str) -> None:
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return
    marks = _ESCAPE.sub("", text).encode("ascii", "ignore").translate(None, _NOT_MARKS)
    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    if any(depth > MAX_DEPTH for depth in accumulate(map(_STEPS.__getitem__, outside_strings))):
        raise RefusedFileError(
            f"its JSON is nested more than {MAX_DEPTH} deep, so the file is probably damaged. "
            "Get a fresh copy."
        )
