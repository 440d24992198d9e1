"""A set's cards as the engine reads them, and the reason for each that it cannot play."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from pipeline.cards.basic_lands import basic_lands
from pipeline.cards.card import BETWEEN_TEXTS, Card, Face, GameFacts
from pipeline.cards.costs import LAND_TYPES, in_order
from pipeline.cards.names import FACES
from pipeline.games.engine import TWO_FACED_LAYOUTS, Rules, UnplayableCardError, read_rules
from pipeline.games.rules_text import as_printed, has_unknown_symbol, is_known_cost

LONGEST_TEXT = 2000

_FIGURE = re.compile(r"-?\d{1,4}|(\d\+)?\*(\+\d)?|\d-\*")


@dataclass(frozen=True)
class GameCards:
    """Each card is in one of the two mappings, by name."""

    rules: Mapping[str, Rules]
    unplayable: Mapping[str, str]  # with the reason


def read_cards(
    cards: Iterable[Card], game_facts: Mapping[str, GameFacts], custom: Collection[str] = ()
) -> GameCards:
    """Have the engine read these cards, and the basic lands. `custom` names those whose text is a designer's."""
    rules = {}
    unplayable = {}
    by_name = {card.name: card for card in (*cards, *basic_lands())}
    for name, card in sorted(by_name.items()):
        facts = game_facts.get(name, GameFacts())
        try:
            rules[name] = read_rules(faces_of(card, facts), facts.layout or "", is_custom=name in custom)
        except UnplayableCardError as error:
            unplayable[name] = str(error)
    return GameCards(rules, unplayable)


def faces_of(card: Card, facts: GameFacts) -> list[Face]:
    """Give a card's faces. One whose facts are not all known is refused, since the engine would play the rest."""
    if not card.is_known:
        raise UnplayableCardError("no card file describes it")
    if card.mana_value and not card.mana_cost:
        raise UnplayableCardError("no card file gives its mana cost")
    front = Face(
        name=card.name.split(FACES)[0],
        mana_cost=card.mana_cost.split(FACES)[0],
        colors=None if FACES in card.name else card.colors,
        type_line=card.front_type,
        oracle_text=card.oracle_text.split(BETWEEN_TEXTS)[0],
        power=card.power,
        toughness=card.toughness,
        loyalty=facts.loyalty or "",
        defense=facts.defense or "",
    )
    faces = [front]
    if facts.back_face:
        if facts.layout not in TWO_FACED_LAYOUTS:
            raise UnplayableCardError("it has two faces, and no layout that the engine knows")
        faces.append(Face(**json.loads(facts.back_face)))
    elif _has_another_face(card, facts):
        raise UnplayableCardError("no card file gives its other face")
    for face in faces:
        _require_facts(face)
    return list(map(_as_printed, faces))


def _as_printed(face: Face) -> Face:
    cost = as_printed(face.mana_cost)
    text = as_printed(face.oracle_text)
    if not is_known_cost(cost):
        raise UnplayableCardError("its cost has a symbol that the engine does not know")
    if has_unknown_symbol(text, face.name):
        raise UnplayableCardError("its text has a symbol that is not written as {2}{R} or {T} is")
    colors = in_order(cost) if face.colors is None else face.colors
    return replace(face, mana_cost=cost, colors=colors, oracle_text=text)


def _has_another_face(card: Card, facts: GameFacts) -> bool:
    if facts.layout == "meld":  # whose back is half of a third card
        return False
    return facts.layout in TWO_FACED_LAYOUTS or FACES in card.name + card.full_name + card.type_line


def _require_facts(face: Face) -> None:
    types = face.type_line.split()
    has_size = _FIGURE.fullmatch(face.power) and _FIGURE.fullmatch(face.toughness)
    if ("Creature" in types or "Vehicle" in types) and not has_size:
        raise UnplayableCardError("no card file gives its power and toughness as numbers")
    if "Planeswalker" in types and face.mana_cost and not (face.loyalty.isdecimal() or face.loyalty == "X"):
        raise UnplayableCardError("no card file gives its loyalty")
    if "Battle" in types and not face.defense.isdecimal():
        raise UnplayableCardError("no card file gives its defense")
    if not face.oracle_text and not {"Creature", *LAND_TYPES.values()} & set(types):
        raise UnplayableCardError("no card file gives its rules text")
    if len(face.oracle_text) > LONGEST_TEXT:
        raise UnplayableCardError(f"its rules text is over {LONGEST_TEXT:,} characters")
