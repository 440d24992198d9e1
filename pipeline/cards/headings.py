"""The headings of a card table that have a meaning, as 17Lands, other sites, R, pandas and draftcal spell them."""

import re
import unicodedata
from functools import lru_cache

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
    r"[#%]?(gp|oh|gd|gns|gnd)(wr)?|(gihwr|iih)(low|high)|iih|iwd|gamesnotseen|playrate|pool#|buildaround|synergy"
    r"|(sideboard|openinghand|drawn|neverdrawn|drawnimprovement)?(game#|winrate)"
    # Card facts
    r"|colors?|rarity|set(code)?|cmc|mv|mana(value|cost)|cost|collector#|(mtga|mtgo|arena|run)?id|power|toughness"
    # draftcal's other figures
    r"|(target|bot)apn(before|se)?|(human)?apn(adjusted)?(se|low|high)?|(fitted|calibrated)?rating(se)?"
    r"|pickscore(se)?|value[wubrg]{2}|(human)?alsase|rarityadjustment|wheelrate|#passedearly|lastpick"
)
_ROW_LABEL = re.compile(r"|#|x|index|level0|row#?|unnamed\d*")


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
