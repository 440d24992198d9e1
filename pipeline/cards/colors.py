"""A pool's colours, a deck's splash, and the pick at which a seat settled. Decks, pages and tables all ask here."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from pipeline.cards.card import COLORS, PAIRS, Card
from pipeline.cards.costs import is_castable, is_colored_spell

COLOR_NAMES = dict(zip(COLORS, ("white", "blue", "black", "red", "green"), strict=True))
MOST_OF_A_SPLASH = 3  # spells that need one splashed colour
MOST_SPLASHED = 5  # spells that need any
SETTLED_SHARE = 0.75


def in_words(colors: str) -> str:
    """Write WR as white-red."""
    return "-".join(COLOR_NAMES[color] for color in colors)


def without(colors: str, removed: str) -> str:
    return "".join(color for color in colors if color not in removed)


def pool_colors(pool: Iterable[Card]) -> str:
    """Give the pair that casts most of the pool's coloured spells. Of tied pairs, give the colour that all share."""
    counts = Counter(pair for card in pool for pair in _pairs_that_cast(card))
    most = max(counts.values(), default=0)
    leaders = [pair for pair in PAIRS if counts[pair] == most]
    return "".join(color for color in COLORS if all(color in pair for pair in leaders))


def splash_of(colors: str, uncastable: Callable[[str], int]) -> str:
    """Give those of a deck's colours that are splashed, trying the least needed first. The rest are its main colours.

    `uncastable` counts the deck's spells that some colours cannot cast.
    """
    needing = {color: uncastable(without(colors, color)) for color in colors}
    main = colors
    for color in sorted(colors, key=needing.__getitem__)[:-1]:
        if needing[color] <= MOST_OF_A_SPLASH and uncastable(without(main, color)) <= MOST_SPLASHED:
            main = without(main, color)
    return without(colors, main)


def stayed_in(colors: str, taken: Card, pack: Sequence[Card]) -> bool | None:
    """Tell whether a pick was in these colours. Give None if it needs no colour, or the pack had no spell in them."""
    if not is_colored_spell(taken):
        return None
    if is_castable(taken, colors):
        return True
    had_choice = any(is_colored_spell(card) and is_castable(card, colors) for card in pack)
    return False if had_choice else None


def settled_at(picks: Sequence[Card], stays: Sequence[bool | None], main_colors: str) -> int | None:
    """Find the turn from which a seat stayed in its deck's colours. `stays` is `stayed_in` for each pick.

    It is the first pick in those colours at which the pool has a card of each main colour, and from which the share
    of picks in them never falls below SETTLED_SHARE.
    """
    held: set[str] = set()
    for turn, card in enumerate(picks):
        if stays[turn]:
            held.update(card.colors)
        later = [stay for stay in stays[turn:] if stay is not None]
        shares = (total / count for count, total in enumerate(accumulate(later), 1))
        if stays[turn] and held.issuperset(main_colors) and min(shares) >= SETTLED_SHARE:
            return turn
    return None


@lru_cache(1 << 12)
def _pairs_that_cast(card: Card) -> tuple[str, ...]:
    return tuple(pair for pair in PAIRS if is_colored_spell(card) and is_castable(card, pair))
