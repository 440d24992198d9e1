"""The rules engine, phase.rs. No other module imports it, or knows the shape of its data.

Run as a program, this plays the one game that it reads from standard input.
"""

import faulthandler
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, Any

from pipeline.cards.card import Face
from pipeline.errors import DraftcalError
from pipeline.games.rules_text import clauses, without_reminders

if TYPE_CHECKING:
    import phase

PACKAGE = "phase-python"
VERSION = "0.103.0"  # on which the trials were run
DIFFICULTY = "Easy"  # from "Medium" on, the players search against the clock, so a seed does not fix the game
PLAYER_VERSION = 2  # raise it when the same decks and seed give another game, and run the trials again
MOST_TURNS = 200  # of both players together, which is more than their libraries last
MOST_ACTIONS = 1000  # in one turn, after which the players are taken to be in a loop
MOST_CHOICES = 40  # in one turn, after which a player passes, since it would repeat a free action for ever
STUCK_SECONDS = 60  # with WALL_TO_CPU times its limit, the time after which a game that uses no CPU is ended
WALL_TO_CPU = 30
STARTED = "started"

TWO_FACED_LAYOUTS = ("split", "aftermath", "flip", "transform", "adventure", "modal_dfc", "prepare")

_SUPERTYPES = ("Basic", "Legendary", "Snow", "World")
_STOPS = ("PreCombatMain", "DeclareBlockers", "PostCombatMain", "End")  # and whatever the opponent casts
_MEDIAN_SEED = 62  # whose first random number is 0.501, so that a player who cannot decide acts
_PASS = {"type": "PassPriority"}
_GAPS = ("Unimplemented", "Unrecognized", "Unknown")
_PLAYER_CONTROL = ("ControlNextTurn", "ControlPlayersDuringOwnLibrarySearch")
_NO_FILTER: dict[str, Any] = {"type": "Typed", "type_filters": [], "controller": None, "properties": []}
_TEXT_KEYS = ("oracle_text", "non_ability_text", "description", "mode_descriptions")

Rules = list[dict[str, Any]]  # the engine's reading of each face of a card


class UnplayableCardError(ValueError):
    """The engine cannot play a card as it is printed. The message says why."""


def require_engine() -> None:
    """Say how to install the engine, unless its pinned version is there."""
    try:
        installed = version(PACKAGE)
    except PackageNotFoundError:
        raise DraftcalError(
            "Games need the rules engine. Install it with: pip install 'draftcal[games]'"
        ) from None
    if installed != VERSION:
        raise DraftcalError(
            f"Games need version {VERSION} of {PACKAGE}, and {installed} is installed. "
            "Install it with: pip install 'draftcal[games]'"
        )


def read_rules(faces: Sequence[Face], layout: str, *, is_custom: bool = False) -> Rules:
    """Have the engine read a card. One of which it would leave out any part is refused."""
    rules = []
    for face in faces:
        parsed = _parse(face, layout)
        _refuse_gaps(parsed, face)
        if is_custom:
            _refuse_ignored_clauses(face, layout)
        rules.append(parsed)
    if len(rules) == 1:
        return rules
    return [parsed | {"layout": layout, "face_index": index} for index, parsed in enumerate(rules)]


def _parse(face: Face, layout: str) -> dict[str, Any]:
    """Parse a face with the builder for two-faced cards, which finds keywords in the text.

    The other builder is told them, and passes over a line that it is told is a keyword, whether or not it knows it.
    """
    import phase

    try:
        return phase.build_oracle_face_multi(_atomic_card(face, layout), None)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | SystemExit):  # a panic in Rust is no Exception either
            raise
        raise UnplayableCardError("the engine fails on its text") from error


def _atomic_card(face: Face, layout: str) -> dict[str, Any]:
    """Describe a face as MTGJSON does."""
    kinds, subtypes = _type_words(face)
    return {
        "name": face.name,
        "manaCost": face.mana_cost or None,
        "text": face.oracle_text or None,
        "layout": layout or "normal",
        "type": face.type_line,
        "types": [word for word in kinds if word not in _SUPERTYPES],
        "supertypes": [word for word in kinds if word in _SUPERTYPES],
        "subtypes": subtypes,
        "power": face.power or None,
        "toughness": face.toughness or None,
        "loyalty": face.loyalty or None,
        "defense": face.defense or None,
        "colors": list(face.colors or ""),
        "colorIdentity": list(face.colors or ""),
        "manaValue": 0,  # the engine works it out from the cost
        "keywords": None,
        "legalities": {},
        "identifiers": {},
    }


def _type_words(face: Face) -> tuple[list[str], list[str]]:
    """Give the words before a type line's dash, and those after it."""
    kinds, *subtypes = re.split(" [—–-] ", face.type_line)
    return kinds.split(), " ".join(subtypes).split()


def _refuse_gaps(parsed: Mapping[str, Any], face: Face) -> None:
    types = parsed["card_type"]
    if not types["core_types"] or len(types["core_types"] + types["supertypes"]) < len(_type_words(face)[0]):
        raise UnplayableCardError("the engine does not know its type")
    parts = list(_objects_in(parsed))
    if any(_is_of_kind(part, _GAPS) for part in parts):
        raise UnplayableCardError("the engine does not implement part of its text")
    if any(_is_of_kind(part, _PLAYER_CONTROL) for part in parts):
        raise UnplayableCardError("the engine's players cannot choose for another player")
    has_enchant = any("Enchant" in keyword for keyword in parsed["keywords"])
    has_cleave = face.oracle_text.startswith("Cleave ") or "\nCleave " in face.oracle_text
    is_odd_aura = has_enchant != ("Aura" in types["subtypes"])
    if parsed.get("parse_warnings") or any(map(_has_lost_its_target, parts)) or is_odd_aura or has_cleave:
        raise UnplayableCardError("the engine would pass over part of its text")


def _has_lost_its_target(part: Mapping[str, Any]) -> bool:
    """Tell whether an effect would apply to anything, since the words for what it applies to were not understood."""
    target = part.get("target")
    return target == _NO_FILTER or (part.get("type") == "Pump" and target == {"type": "Any"})


def _refuse_ignored_clauses(face: Face, layout: str) -> None:
    """Refuse a face that the engine reads the same with a clause left out, as it does `and investigate`.

    Real cards are spared, since their few such clauses mostly restate what the engine assumes.
    """
    text = without_reminders(face.oracle_text)
    whole = _meaning(_parse(replace(face, oracle_text=text), layout))
    for clause in clauses(text):
        shorter = replace(face, oracle_text=text[: clause.start()] + text[clause.end() :])
        if _meaning(_parse(shorter, layout)) == whole:
            raise UnplayableCardError(f'the engine would pass over "{clause[0].strip(" ,.")}"')


def _meaning(parsed: dict[str, Any]) -> dict[str, Any]:
    """Remove the copies of a face's text from its rules."""
    for part in _objects_in(parsed):
        for key in _TEXT_KEYS:
            part.pop(key, None)
    return parsed


def _objects_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _objects_in(each)


def _is_of_kind(part: Mapping[str, Any], kinds: Sequence[str]) -> bool:
    """Tell whether a part of a card's rules is of one of these kinds. Its kind is under `type`, or is its one key."""
    return any(kind in kinds for kind in (part.get("type"), *part))


def game_request(decks: Sequence[Mapping[str, int]], rules: Mapping[str, Rules], seed: int) -> str:
    """Write all that a game depends on. The first deck starts.

    Cards are keyed by number, since a back face can have the name of another card.
    """
    names = sorted({name for deck in decks for name in deck})
    keys = {name: f"card {number}" for number, name in enumerate(names)}
    faces = {}
    for name, key in keys.items():
        for face_key, face in zip((key, f"{key} back"), rules[name], strict=False):
            faces[face_key] = face | {"scryfall_oracle_id": key}  # by which the engine pairs faces
    libraries = [[keys[name] for name in sorted(deck) for _ in range(deck[name])] for deck in decks]
    return json.dumps(
        {"faces": faces, "decks": libraries, "seed": seed, "versions": [VERSION, PLAYER_VERSION]}
    )


def start_game(request: Mapping[str, Any]) -> "phase.Game":
    """Shuffle and deal by the request's seed, and then give the game the seed with which its players choose best.

    A player draws each choice by the first random number of the game's seed, so that is the same number all game.
    If it is low, both players pass every turn with lands in hand. At a half, they take any choice that they rate
    likelier than not. Later shuffles start at a place of their own in that seed's stream.
    """
    import phase

    engine = phase.Engine.from_json(json.dumps(request["faces"]))
    game = engine.new_game(*request["decks"], seed=request["seed"], first_player=0, format="Limited")
    for number, deck in enumerate(request["decks"]):
        player = game.player(number)
        if len(player["library"]) + len(player["hand"]) != len(deck):
            raise RuntimeError("The engine left a card out of a deck.")
    saved = game.state()
    saved["state"] |= {"rng_seed": _MEDIAN_SEED, "rng_word_pos": request["seed"]}
    return engine.load_game(saved)


def play(request: Mapping[str, Any]) -> dict[str, Any]:
    """Play a game. Give its `turns`, and its `winner` or else the `cause` of its having none."""
    game = start_game(request)
    players = [_Player(game, number) for number in (0, 1)]
    actions = [0] * (MOST_TURNS + 1)
    while game.turn <= MOST_TURNS and actions[game.turn] < MOST_ACTIONS:
        prompt = game.waiting_for()
        if prompt["type"] == "GameOver":
            winner = prompt["data"]["winner"]
            return {"winner": winner, "turns": game.turn, "cause": "draw" if winner is None else ""}
        actions[game.turn] += 1
        actor = player_to_act(prompt)
        game.apply(actor, players[actor].act(prompt))
    return {"winner": None, "turns": game.turn, "cause": "loop"}


def player_to_act(prompt: Mapping[str, Any]) -> int:
    data = prompt["data"]
    return data["player"] if "player" in data else data["pending"][0]["player"]


class _Player:
    """The engine's player, with a game client's stops. It plays a land first, and chooses all else itself."""

    def __init__(self, game: "phase.Game", number: int) -> None:
        self._game = game
        self._number = number
        self._lands: Counter[str] = Counter()  # those that it has played, by name
        self._choices: Counter[int] = Counter()  # of what to cast or activate, by turn

    def act(self, prompt: Mapping[str, Any]) -> Any:
        if prompt["type"] == "Priority":
            actions = self._game.actions() if self._is_at_a_stop() else []
            lands = [action for action in actions if action.kind == "PlayLand"]
            if lands:
                return self._least_played(lands)
            if all(action.kind == _PASS["type"] for action in actions):
                return _PASS
            self._choices[self._game.turn] += 1
        return self._game.choose_action(self._number, difficulty=DIFFICULTY)

    def _is_at_a_stop(self) -> bool:
        if self._choices[self._game.turn] >= MOST_CHOICES:
            return False
        stack = self._game.stack()
        if stack:
            return stack[-1]["controller"] != self._number
        return self._game.phase in _STOPS

    def _least_played(self, lands: Sequence["phase.GameAction"]) -> "phase.GameAction":
        by_name = {self._game.object(action.object_id)["name"]: action for action in lands}
        name = min(by_name, key=self._lands.__getitem__)
        self._lands[name] += 1
        return by_name[name]


def main() -> None:
    """Play the game on standard input. The argument is its limit in CPU seconds, which its parent enforces."""
    import phase  # noqa: F401  # a failure before STARTED is the installation's, and not the game's

    _end_even_if_orphaned(int(sys.argv[1]))
    request = json.load(sys.stdin)
    if request["versions"] != [VERSION, PLAYER_VERSION]:
        sys.exit("another version of draftcal asked for the game")
    print(STARTED, flush=True)
    print(json.dumps(play(request)))


def _end_even_if_orphaned(cpu_seconds: int) -> None:
    faulthandler.dump_traceback_later(STUCK_SECONDS + WALL_TO_CPU * cpu_seconds, exit=True)
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # a lower limit stands
            resource.setrlimit(resource.RLIMIT_CPU, (2 * cpu_seconds + 1, 2 * cpu_seconds + 1))


if __name__ == "__main__":
    main()
