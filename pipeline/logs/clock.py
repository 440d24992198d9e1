"""Times as clients write them: as a count, or in a locale that the log does not name."""

import re
from datetime import datetime, timedelta

from pipeline.text.dates import YEARS, parse_time

_EPOCH = datetime(1970, 1, 1)
_TICKS_AT_EPOCH = 621_355_968_000_000_000
_UNITED_STATES = re.compile(r"[1-9]\d?/[1-9]\d?/\d+ .*[AP]M", re.IGNORECASE)


def local_time(text: str) -> datetime | None:
    """Where day and month could be either way round, the day comes first unless the form is American.

    Windows' US format has a 12-hour clock and never pads with zeros.
    """
    return parse_time(text, day_first=not _UNITED_STATES.fullmatch(text.strip()))


def epoch_time(count: int | None) -> datetime | None:
    """Seconds, milliseconds or .NET ticks, whichever gives a year in which Magic is played."""
    if count is not None:
        for milliseconds in (count * 1000, count, (count - _TICKS_AT_EPOCH) // 10_000):
            if (
                0 < milliseconds < 10**13
                and (time := _EPOCH + timedelta(milliseconds=milliseconds)).year in YEARS
            ):
                return time
    return None
