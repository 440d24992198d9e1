"""A set's cards for games, from the home's own facts, and the decks that hold only those which can be played."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields

from numpy.typing import NDArray

from pipeline.cards.card import Card, GameFacts
from pipeline.errors import NotEnoughDataError, NotPublishedError
from pipeline.exports.decklists import Decklist, decklists
from pipeline.games.cards import GameCards, read_cards
from pipeline.home import Home
from pipeline.progress import log
from pipeline.ratings_file import RatedSet
from pipeline.warehouse.database import open_release_database
from pipeline.warehouse.transform import cards_from


def published_cards(home: Home, set_code: str) -> tuple[list[Card], dict[str, GameFacts]]:
    """Read a set's cards from the current release, and the facts of each that only a game needs."""
    with open_release_database(home.database) as database:
        rows = database.sql("FROM cards WHERE set_code = ?", params=[set_code]).to_arrow_table()
    names = [field.name for field in fields(GameFacts)]
    if not set(names) <= set(rows.column_names):
        raise NotPublishedError(
            "The current release is from an earlier version, and lacks facts that games need, such as cards' "
            "other faces. Run `draftcal ingest` with the set's card file, or alone if that is in data/raw."
        )
    game_facts = {row["card"]: GameFacts(*map(row.get, names)) for row in rows.to_pylist()}
    return cards_from(rows), game_facts


def game_cards(home: Home, rated: RatedSet) -> GameCards:
    """Have the engine read a rated set's cards. A fact that has been loaded since they were rated comes first."""
    cards, game_facts = published_cards(home, rated.set_code)
    current = {card.name: card for card in cards if card.is_known}
    return read_cards((current.get(card.name, card) for card in rated.cards), game_facts)


def report_unplayable(reasons: Mapping[str, str], spells: Collection[str], remedy: str) -> None:
    """Name the cards that the engine cannot play, and refuse if they are most of these spells."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in sorted(reasons.items()):
        by_reason.setdefault(reason, []).append(name)
    count = sum(name in reasons for name in spells)
    if 2 * count > len(spells):
        reason = max(by_reason, key=lambda each: len(by_reason[each]))
        raise NotEnoughDataError(
            f"The engine cannot play {count} of the {len(spells)} spells, such as {by_reason[reason][0]}: {reason}. "
            "Ingest a Scryfall or MTGJSON card file, and give custom cards their rules in Oracle's wording."
        )
    for reason, names in by_reason.items():
        log.warning("%s, since %s: %s", remedy, reason, "; ".join(names))


def playable_decks(
    rated: RatedSet, pools: Sequence[Sequence[int]] | NDArray, unplayable: Collection[str]
) -> list[Decklist]:
    """Build the best deck of each pool, as if its unplayable cards had not been drafted."""
    left_out = {place for place, card in enumerate(rated.cards) if card.name in unplayable}
    return decklists(rated, [[card for card in pool if card not in left_out] for pool in pools])
