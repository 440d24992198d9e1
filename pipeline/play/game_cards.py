"""A set's cards for games, from the home's own facts, and the decks that hold only those which can be played."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, fields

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

_CUSTOM_TEXTS = "SELECT oracle_text FROM printings GROUP BY ALL HAVING bool_and(source = 'custom')"


@dataclass(frozen=True)
class PublishedCards:
    """A set's cards in the current release, which can be newer than its ratings."""

    cards: Sequence[Card]
    game_facts: Mapping[str, GameFacts]
    custom: Collection[str]  # those whose text is a list's own
    listed: Set[str]  # empty if the set has no list


def published_cards(home: Home, set_code: str) -> PublishedCards:
    names = [field.name for field in fields(GameFacts)]
    with open_release_database(home.database) as database:
        rows = database.sql("FROM cards WHERE set_code = ?", params=[set_code]).to_arrow_table()
        if not set(names) <= set(rows.column_names):
            raise NotPublishedError(
                "The current release is from an earlier version, and lacks facts that games need, such as cards' "
                "other faces. Run `draftcal ingest` with the set's card file, or alone if that is in data/raw."
            )
        listed = database.sql("SELECT card FROM cube_lists WHERE set_code = ?", params=[set_code]).fetchall()
        custom_texts = {text for (text,) in database.sql(_CUSTOM_TEXTS).fetchall()}
    cards = cards_from(rows)
    return PublishedCards(
        cards,
        game_facts={row["card"]: GameFacts(*map(row.get, names)) for row in rows.to_pylist()},
        custom={card.name for card in cards if card.oracle_text in custom_texts},
        listed={name for (name,) in listed},
    )


def game_cards(home: Home, rated: RatedSet) -> GameCards:
    """Have the engine read a rated set's cards, with any rules that have been loaded since they were rated."""
    published = published_cards(home, rated.set_code)
    current = {card.name: card for card in published.cards if card.is_known}
    cards = [current.get(card.name, card) for card in rated.cards]
    changed = {
        new.name for old, new in zip(rated.cards, cards, strict=True) if _in_a_draft(old) != _in_a_draft(new)
    }
    if published.listed:
        changed |= published.listed ^ {card.name for card in cards}
    if changed:
        raise NotPublishedError(
            f"{len(changed):,} of the cards of {rated.set_code} have come, gone or changed since it was calibrated, "
            f"such as {min(changed)}. Run `draftcal calibrate --set {rated.set_code}`, so that the bots know them."
        )
    return read_cards(cards, published.game_facts, published.custom)


def _in_a_draft(card: Card) -> tuple[str, ...]:
    """Give the facts by which the bots tell which decks can play a card."""
    return card.mana_cost, card.colors, card.front_type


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
