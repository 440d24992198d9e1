"""The figures in a card table, such as pick numbers, win rates and counts, and the headings that they stand under.

The headings are as 17Lands, other sites, R, pandas and draftcal spell them.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pipeline.cards.grades import Column, bad_cell, read_column, title
from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvTable
from pipeline.text.values import is_missing, parse_number, parse_whole

# The figures that are read. The first spelling is that of 17Lands' export, and the second that of its JSON.
FIGURES = {
    "ata": (
        *("ATA", "avg_pick", "Average Taken At", "Average Taken"),
        *("APN", "human_apn", "Average Pick Number"),
    ),
    "alsa": ("ALSA", "avg_seen", "Average Last Seen At", "Average Last Seen", "human_alsa"),
    "win_rate": ("GIH WR", "ever_drawn_win_rate", "GIH WR %", "GIH Win Rate", "Games in Hand Win Rate"),
    "times_picked": ("# Picked", "pick_count", "Picked", "# Picks", "# Taken", "human_picks"),
    "times_seen": ("# Seen", "seen_count", "Seen"),
    "games_in_hand": ("# GIH", "ever_drawn_game_count", "GIH", "Games in Hand", "# Games in Hand"),
}
# The columns that say whose figures a row holds, and what they say in the rows that are read.
GROUP_HEADINGS = ("Deck Color", "Deck Colors", "User Group", "Users", "Player Group", "pod_type")
WHOLE_GROUPS = ("All", "All Decks", "All Colors", "All Users", "All Players", "Overall", "skilled")
REVIEWER_HEADINGS = ("Reviewer", "Grader", "Rater")

_SAME_WORDS = {
    **dict.fromkeys(("number", "num", "no", "n", "times", "count"), "#"),
    **dict.fromkeys(("average", "mean"), "avg"),
    **dict.fromkeys(("percent", "pct"), "%"),
    "colour": "color",
    "colours": "colors",
    "of": "",
}
_UNUSED = re.compile(
    # 17Lands' other figures, in its export, its JSON and its tier lists
    r"[#%]?(gp|oh|gd|gns|gnd)(wr|winrate)?%?|(gihwr|iih)(low|high)|iih|iwd|playrate|pool#|buildaround|synergy"
    r"|#?games(played|drawn|notseen|inopeninghand)(wr|winrate)?|improvement(inhand|whendrawn)|pickrate"
    r"|(sideboard|openinghand|drawn|neverdrawn|drawnimprovement)?(game#|winrate)"
    # Card facts
    r"|colors?|rarity|set(code)?|cmc|mv|(converted)?mana(value|cost)|cost|(collector|card|set)#|cn|year"
    r"|(mtga|mtgo|arena|grp|multiverse|tcgplayer|cardmarket|card|run)?ids?|power|toughness|loyalty|defense"
    # Prices and copies owned
    r"|(prices?)?(usd|eur|tix)(foil)?|prices?|quantity|qty|copies|owned"
    # draftcal's other figures
    r"|(target|bot)apn(before|se)?|(human)?apn(adjusted)?(se|low|high)?|(fitted|calibrated)?rating(se)?"
    r"|pickscore(se)?|value[wubrg]{2}|(human)?alsase|rarityadjustment|wheelrate|#passedearly|lastpick"
)
_ROW_LABEL = re.compile(r"|#|x|v1|column1|index|level0|row#?|unnamed\d*")

PICK_NUMBERS = ("ata", "alsa")
ORDERS = {"ata": -1, "alsa": -1, "win_rate": 1}  # from the most telling of pick order, with which way is up
LATEST_PICK = 40
FEWEST_TABLED = 20  # cards with pick numbers, for a table to say what is in the packs

_LESSER_AND_GREATER = (("alsa", "ata"), ("times_picked", "times_seen"))  # for nearly every card
_THOUSANDS = re.compile(r"\d{1,3}([,.']\d{3})+")

Figures = dict[str, Column]  # by their names in FIGURES. NaN is a figure that a card lacks.


@lru_cache(1024)
def plain_heading(heading: str) -> str:
    """Give what the spellings of a heading share: `# Picked`, `X..Picked` and `number_picked` are all `#picked`."""
    text = unicodedata.normalize("NFKC", heading)
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()
    text = re.sub(r"\.+\d+$", "", text)  # R and pandas number a heading that comes twice
    text = re.sub(r"^x[._]+(?=[a-z])", "# ", text)  # R writes `X.` for a symbol at the start
    words = re.findall(r"[^\W_]+|[#%]", text)
    return "".join(_SAME_WORDS.get(word, word) for word in words)


def is_one_of(heading: str, spellings: tuple[str, ...]) -> bool:
    return plain_heading(heading) in map(plain_heading, spellings)


def figure_under(heading: str) -> str | None:
    """Name the one of FIGURES that a column with this heading holds."""
    return next((figure for figure, spellings in FIGURES.items() if is_one_of(heading, spellings)), None)


def is_unused(heading: str) -> bool:
    """Tell whether a heading is known to be over something that no rating rests on."""
    return bool(_UNUSED.fullmatch(plain_heading(heading)))


def may_label_rows(heading: str) -> bool:
    """Tell whether R, pandas or a spreadsheet puts this heading over the numbers of the rows."""
    return bool(_ROW_LABEL.fullmatch(plain_heading(heading)))


def read_figures(table: CsvTable) -> Figures:
    """Read the FIGURES that a table has a column for."""
    figures: Figures = {}
    keys: dict[str, str] = {}
    for heading, key in zip(table.header.names, table.header.keys, strict=True):
        figure = figure_under(heading)
        if not figure:
            continue
        column = _read_figure(table, key, figure)
        if figure in figures and not np.array_equal(column, figures[figure], equal_nan=True):
            raise RefusedFileError(
                f"its columns {title(table, keys[figure])!r} and {title(table, key)!r} both hold the "
                f"{FIGURES[figure][0]}, and they differ. Remove one."
            )
        figures[figure] = column
        keys[figure] = key
    for lesser, greater in _LESSER_AND_GREATER:
        if {lesser, greater} <= figures.keys() and _is_mostly_above(figures[lesser], figures[greater]):
            raise RefusedFileError(
                f"most cards have more under {title(table, keys[lesser])!r} than under "
                f"{title(table, keys[greater])!r}, which drafts do not give. Check those two headings."
            )
    return figures


def has_order(figures: Figures) -> bool:
    """Tell whether any of the figures says which cards are good."""
    return any(not np.isnan(figures[name]).all() for name in ORDERS.keys() & figures.keys())


def as_grades(figures: Figures) -> Column:
    """Grade each card by its ATA or, if it has none, by its ALSA or else its win rate."""
    grades, *others = (sign * figures[name] for name, sign in ORDERS.items())
    for other in others:
        grades = _fill_gaps(grades, other)
    return grades


def _read_figure(table: CsvTable, key: str, figure: str) -> Column:
    if figure in PICK_NUMBERS:
        column = read_column(table, key, allows_letters=False)
        column[column == 0] = np.nan  # some tools write 0 for a card with no picks
        is_wrong = (column < 1) | (column > LATEST_PICK)
        kind = "pick number"
    elif figure == "win_rate":
        column = read_column(table, key, allows_letters=False)
        column[column > 1] /= 100
        is_wrong = (column < 0) | (column > 1)
        kind = "win rate"
    else:
        cells = [row.cells[key] for row in table.rows]
        column = _parse_counts(cells)
        is_wrong = ~(column >= 0) & np.array([not is_missing(cell) for cell in cells], bool)
        kind = "count"
    if is_wrong.any():
        row = table.rows[int(is_wrong.argmax())]
        raise bad_cell(table, row, key, f", which is no {kind}. Mend the cell, or the column's heading.")
    return column


def _parse_counts(cells: Sequence[str]) -> Column:
    """Read counts, with NaN for a cell that is none. Weighted counts have a decimal mark, which some cell shows."""
    decimals = [cell for cell in cells if not _THOUSANDS.fullmatch(cell) and parse_number(cell) is not None]
    marks = {mark for cell in decimals for mark in re.findall(r"([,.])\d*$", cell)}
    counts = [parse_number(cell) if marks.intersection(cell) else parse_whole(cell) for cell in cells]
    return np.where(["%" in cell for cell in cells], np.nan, np.array(counts, float))


def _is_mostly_above(one: Column, other: Column) -> bool:
    has_both = (one > 0) & (other > 0)
    return bool(has_both.sum() >= FEWEST_TABLED and (one > other)[has_both].mean() > 0.5)


def _fill_gaps(better: Column, other: Column) -> Column:
    """Fill a column's gaps from another, scaled to the same mean and spread on the cards that have both."""
    has_both = ~np.isnan(better + other)
    ours = better[has_both]
    theirs = other[has_both]
    if has_both.sum() < 3 or not ours.std() or not theirs.std():
        return min(better, other, key=lambda column: int(np.isnan(column).sum()))
    scaled = ours.mean() + (other - theirs.mean()) * ours.std() / theirs.std()
    return np.where(np.isnan(better), scaled, better)
