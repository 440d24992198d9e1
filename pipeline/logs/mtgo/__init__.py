"""MTGO's text logs of every era, and the look-alikes that Draftmancer, XMage and dr4ft write."""

import re
from collections.abc import Iterator
from datetime import datetime

from pipeline.logs.clock import local_time
from pipeline.logs.mtgo.blocks import LoggedDraft, logged_drafts
from pipeline.logs.mtgo.numbering import numbered_picks
from pipeline.logs.schema import Batch, Document, Reader, Rows
from pipeline.logs.seat import POD_SIZES, add_draft, draftmancer_pod_id, joined_set_code, opaque, wheel
from pipeline.text.dates import parse_time
from pipeline.text.decode import decode, lines

MAX_LINE = 1 << 16
DRAFTS_PER_BATCH = 200

_SIGN = re.compile(r"(?:^|[\r\n])[ \t]*(?:Pack \d+ pick \d+:[ \t]*(?:[\r\n]|$)|Event #:)", re.IGNORECASE)
_SET_CODE = re.compile(r"[A-Z0-9]{2,5}|[a-z0-9]{3}")
_CODES_IN_FILE_NAME = re.compile(r"-\d+-((?:[A-Z0-9]{3}){3})(?![^\W_])")
_DATE_IN_FILE_NAME = re.compile(r"-(\d{4})\.(\d\d?)\.(\d\d?)-")
_DRAFTMANCER_EVENT = re.compile(r"(.+)_(\d{13})")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def recognises(head: bytes) -> bool:
    return bool(_SIGN.search(decode(head)))


def read(document: Document) -> Iterator[Batch]:
    rows = Rows()
    drafts = set_aside = 0
    with document.open() as stream:
        for logged in logged_drafts(lines(stream, MAX_LINE)):
            picks, unplaced = numbered_picks(logged.blocks)
            set_aside += unplaced
            if not picks:
                if len(logged.blocks) > 1 and not unplaced:
                    rows.note("Packs were found but no picks: no card is marked with an arrow (-->).")
                continue
            header = logged.header
            add_draft(
                rows,
                drafts,
                picks,
                source="mtgo",
                pod_id=_pod_id(header.event),
                set_code=_set_code(logged, document.name),
                drafted_at=_time(header.time, document.name),
                is_against_bots=2 * header.bots >= header.players > 0,
                pod_size=wheel(picks) or (header.players if header.players in POD_SIZES else None),
            )
            drafts += 1
            if drafts % DRAFTS_PER_BATCH == 0:
                yield from rows.flush()
    if set_aside:
        rows.note("Picks were set aside because their packs are cut off or have the wrong size.", set_aside)
    yield from rows.flush()


def _time(text: str, file_name: str) -> datetime | None:
    """The file name, where the client's is kept, tells the day from the month."""
    if named := _DATE_IN_FILE_NAME.search(file_name):
        for day_first in (False, True):
            time = parse_time(text, day_first)
            if time and (time.year, time.month, time.day) == tuple(map(int, named.groups())):
                return time
    return local_time(text) or (parse_time("/".join(named.groups())) if named else None)


def _pod_id(event: str) -> str | None:
    """MTGO's own event number is no pod: every draft of a league shares it."""
    if exported := _DRAFTMANCER_EVENT.fullmatch(event):
        return draftmancer_pod_id(*exported.groups())
    return opaque(event.lower()) if _UUID.fullmatch(event) else None


def _set_code(logged: LoggedDraft, file_name: str) -> str | None:
    """Since 2023 the banner has the set's full name, and only the file name has its code."""
    banners = list({block.pack_number: block.banner for block in logged.blocks if block.banner}.values())
    if banners and all(map(_SET_CODE.fullmatch, banners)):
        has_gaps = len(set(banners)) > 1 and len(banners) < logged.blocks[-1].pack_number
        return None if has_gaps else joined_set_code([banner.upper() for banner in banners])
    if named := _CODES_IN_FILE_NAME.search(file_name):
        return joined_set_code(re.findall("...", named[1]))
    return "CUBE" if any("cube" in banner.lower().split() for banner in banners) else None


READER = Reader("mtgo", 1, recognises, read)
