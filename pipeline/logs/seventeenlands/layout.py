"""What each column of a file holds, found by name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import RefusedFileError
from pipeline.text.decode import decode
from pipeline.text.table import Header, find_header

# A column's role is one of these, or its place among the text columns that are kept.
COUNT = -1
IGNORED = -2

OLD_NAMES = {
    "user_rank": "rank",
    "user_n_matches_bucket": "user_n_games_bucket",
    "user_match_win_rate_bucket": "user_game_win_rate_bucket",
    "user_win_rate_bucket": "user_game_win_rate_bucket",
}


@dataclass(frozen=True)
class Kind:
    """Draft files or game files."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    groups: tuple[str, ...]  # prefixes of the count columns; the first marks this kind of file

    def is_header(self, keys: Sequence[str]) -> bool:
        marks = sum(key.startswith(f"{self.groups[0]}_") for key in keys)
        return marks >= 10 or (marks > 0 and any(key in self.required for key in keys))

    def recognises(self, head: bytes) -> bool:
        text = decode(head)
        if self.groups[0] not in text.lower().replace(" ", "_") or text.lstrip().startswith(("{", "[")):
            return False
        return find_header(text, self.is_header) is not None


@dataclass(frozen=True)
class Layout:
    delimiter: str
    roles: NDArray[np.int32]  # (columns,)
    texts: tuple[str, ...]  # the text columns that are kept
    spellings: tuple[str, ...]  # by card key
    cards: Mapping[str, NDArray[np.int32]]  # for each group, each column's card key, or -1

    @property
    def width(self) -> int:
        return len(self.roles)


def lay_out(header: Header, kind: Kind) -> Layout:
    keys = header.keys
    prefix = re.compile(f"({'|'.join(kind.groups)})_(.+)".replace("_", "[_ ]"), re.IGNORECASE | re.ASCII)
    roles = np.full(len(keys), IGNORED, np.int32)
    cards = {group: np.full(len(keys), -1, np.int32) for group in kind.groups}
    texts: list[str] = []
    spellings: dict[str, int] = {}
    seen: set[str] = set()
    for column, (name, key) in enumerate(zip(header.names, keys, strict=True)):
        if key in OLD_NAMES and OLD_NAMES[key] not in [*keys, *texts]:
            key = OLD_NAMES[key]
        if key in kind.required + kind.optional:
            roles[column], name = len(texts), key
            texts.append(key)
        elif count := prefix.fullmatch(name):
            roles[column] = COUNT
            group = count[1].lower().replace(" ", "_")
            cards[group][column] = spellings.setdefault(count[2], len(spellings))
        else:
            continue
        if name in seen:
            raise RefusedFileError(f"it has two columns named {name[:80]!r}. Remove one.")
        seen.add(name)
    if missing := [key for key in kind.required if key not in texts]:
        raise RefusedFileError(
            f"it looks like a 17Lands {kind.name} file, but has no column {', '.join(missing)}. "
            "Restore the header, or download the file again."
        )
    return Layout(header.delimiter, roles, tuple(texts), tuple(spellings), cards)
