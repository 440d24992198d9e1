"""Times as a client writes them: in the machine's locale, which the log does not name."""

import re
from datetime import datetime

from pipeline.text.dates import parse_time

_UNITED_STATES = re.compile(r"[1-9]\d?/[1-9]\d?/\d+ .*[AP]M", re.IGNORECASE)


def local_time(text: str) -> datetime | None:
    """Where day and month could be either way round, the day comes first unless the form is American.

    Windows' US format has a 12-hour clock and never pads with zeros.
    """
    return parse_time(text, day_first=not _UNITED_STATES.fullmatch(text.strip()))
