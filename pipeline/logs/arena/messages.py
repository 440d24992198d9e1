"""The lines of an Arena log that matter, as messages with typed fields.

Labels and layers have changed in every era while the fields have stayed, so a message is its fields.
No line, and no text but a plain identifier, gets past this module.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from pipeline.logs.seat import MAX_PACK, MAX_ROUNDS
from pipeline.text.decode import MAX_LINE, line_too_long
from pipeline.text.nested import json_within
from pipeline.text.values import epoch_time, local_time, parse_time

MAX_LAYERS = 6
PACK_NUMBER_KEYS = ("selfpack", "packnumber", "pack")
PICK_NUMBER_KEYS = ("selfpick", "picknumber", "pick")
PACK_KEYS = ("packcards", "cardsinpack", "draftpack")

_WORDS = (
    "raft",
    "Join",
    "InternalEventName",
    "matchGameRoom",
    "ConnectResp",
    "authenticate",
    "limitedClass",
    '"PickInfo":{',
)
_WRAPPERS = ("request", "payload", "params", "payloadobject", "pickinfo", "course")
_FRAME = re.compile(r"\[\d+\] ")
_LABEL = re.compile(r"==> ?([\w.]+)")
_IDENTIFIER = re.compile(r"[\w.:+ -]{1,120}", re.ASCII)
_ACCOUNT = re.compile(r"Match to (\w+):|(\w+) to Match:|AccountID: ?(\w+)")
_CLIENT_STAMP = re.compile(r"\[(?:UnityCrossThreadLogger|Client GRE)\](\d.{10,40}?)(?:: |\s*$)")
_COPY_STAMP = re.compile(r"(?:<([\d:/ ]{15,19})>,?)+")
_COPY_FORMATS = ("%H:%M:%S %m/%d/%y", "%d%m%Y %H:%M:%S")


@dataclass(frozen=True)
class MessageFields:
    """A JSON object with lower-case keys. A field that is missing or of the wrong type reads as empty."""

    values: Mapping[str, Any]

    @classmethod
    def of(cls, value: object) -> Self:
        return cls({key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {})

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def within(self, *keys: str) -> "MessageFields":
        return MessageFields.of(self.values.get(keys[0])).within(*keys[1:]) if keys else self

    def each(self, key: str) -> list["MessageFields"]:
        items = self.values.get(key)
        return [MessageFields.of(item) for item in items] if isinstance(items, list) else []

    def text(self, *keys: str) -> str | None:
        """Return the first of these fields that holds a plain identifier."""
        found = (self.values.get(key) for key in keys)
        return next((text for text in found if isinstance(text, str) and _IDENTIFIER.fullmatch(text)), None)

    def number(self, *keys: str, below: int = 1 << 15) -> int | None:
        found = (_integer(self.values.get(key)) for key in keys)
        return next((number for number in found if number is not None and number < below), None)

    def flag(self, key: str) -> bool | None:
        value = self.values.get(key)
        return value if isinstance(value, bool) else None

    def ids(self, *keys: str) -> tuple[int, ...]:
        """Return the first of these fields that holds ids: one, a list, or a string with commas. 0 is no id."""
        for key in keys:
            value = self.values.get(key)
            items = value.split(",", MAX_PACK) if isinstance(value, str) else value
            items = items if isinstance(items, list) else [items]
            if len(items) <= MAX_PACK:
                ids = tuple(id_ for id_ in map(_integer, items) if id_ and id_ < 1 << 31)
                if ids:
                    return ids
        return ()

    def is_past_limits(self) -> bool:
        """Tell whether the message holds a pack, or a place in a draft, that is too large to be read."""
        packs = [self.values.get(key) for key in PACK_KEYS]
        return (
            (self.number(*PACK_NUMBER_KEYS, below=1 << 70) or 0) >= MAX_ROUNDS
            or (self.number(*PICK_NUMBER_KEYS, below=1 << 70) or 0) >= MAX_PACK
            or any(isinstance(pack, list) and len(pack) > MAX_PACK for pack in packs)
            or any(isinstance(pack, str) and pack.count(",") >= MAX_PACK for pack in packs)
        )

    def has_time(self) -> bool:
        return any(self.values.get(key) for key in ("timestamp", "eventtime"))

    def time(self) -> datetime | None:
        """Read the message's own time, in UTC."""
        return epoch_time(self.number("timestamp", below=1 << 60)) or parse_time(self.text("eventtime") or "")


@dataclass(frozen=True)
class ArenaMessage:
    request: str  # the label of a request, in lower-case letters alone; otherwise empty
    fields: MessageFields


def whole_lines(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines without an archived log's frame numbers, and with JSON that is spread over many on one.

    Up to 2019 the client indented its JSON, and began it on the line after the label.
    """
    held: list[str] = []  # a line, and the indented JSON that it opens
    size = 0
    for line in lines:
        frame = _FRAME.match(line)
        line = line[frame.end() :] if frame else line
        is_open = len(held) > 1 or (bool(held) and held[0].rstrip().endswith("{"))
        starts_json = line.rstrip() == "{" and len(held) == 1 and "==" in held[0] and "{" not in held[0]
        if starts_json or (is_open and line.startswith((" ", "\t", "}"))):
            held.append(line.strip())
            size = size + len(line)
            if size > MAX_LINE:
                raise line_too_long(MAX_LINE)
            if not line.startswith("}"):
                continue
            line = ""
        yield "".join(held)
        held = [line]
        size = 0
    yield "".join(held)


def message_in(line: str) -> ArenaMessage | None:
    if not any(word in line for word in _WORDS):
        return None
    start = line.find("{")
    if start < 0:
        return None
    label = _LABEL.search(line, 0, start)
    request = re.sub("[^a-z]", "", label[1].lower()) if label else ""
    return ArenaMessage(request, MessageFields(dict(_unwrapped(json_within(line, start), MAX_LAYERS))))


def _unwrapped(value: object, layers: int) -> Iterator[tuple[str, Any]]:
    """Yield an object's fields, then those of the objects that it wraps, which may be written as strings."""
    if isinstance(value, str) and value.startswith("{"):
        value = json_within(value)
    fields = MessageFields.of(value).values
    yield from fields.items()
    for wrapper in _WRAPPERS:
        if layers and wrapper in fields:
            yield from _unwrapped(fields[wrapper], layers - 1)


def _integer(value: object) -> int | None:
    if isinstance(value, str) and len(value) <= 20 and value.strip().isdecimal():
        return int(value.strip())
    return value if type(value) is int and value >= 0 else None


def account_in(line: str) -> str | None:
    """Return the account id in a line that is not JSON."""
    if "Match" not in line and "AccountID" not in line:
        return None
    found = _ACCOUNT.search(line[:200].partition("{")[0])
    return found[found.lastindex or 0] if found else None


def stamp_in(line: str) -> str | None:
    """Return what looks like the time of a line, from the client or from a tool that copied the line."""
    found = _CLIENT_STAMP.match(line) or _COPY_STAMP.match(line)
    return found[1] if found else None


def time_of(stamp: str) -> datetime | None:
    for form in _COPY_FORMATS:
        try:
            return datetime.strptime(stamp, form)
        except ValueError:
            continue
    return local_time(stamp)
