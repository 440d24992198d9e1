"""The replay page: what each seat of one pod took and why, its personality, its colours and its deck."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from pipeline.bots.drafts import DraftShape, Pods
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.reasons import Reason
from pipeline.bots.scorer import TERMS
from pipeline.bots.terms import BASELINE, MEANINGS
from pipeline.cards.colors import COLOR_NAMES
from pipeline.ratings_file import RatedSet
from pipeline.report.rendering import Axis, Frame, card_facts, render
from pipeline.report.story import Option, Player, SeatStory, Turn, seat_story

COLUMNS = (*TERMS, BASELINE)


def replay_page(rated: RatedSet, pod: Pods, players: Sequence[Player], caption: str, cohort: str) -> str:
    """Return the page for the first of `pod`'s pods."""
    shape = pod.shape
    drafts = pod.first(1).drafts()
    traits = (
        np.tile(MEAN_PERSONALITY, (shape.pod_size, 1)) if pod.personalities is None else pod.personalities[0]
    )
    seats = [
        seat_story(rated.cards, player, drafts[s : s + 1], traits[s]) for s, player in enumerate(players)
    ]
    return stories_page("replay.html", rated, shape, seats, {}, caption=caption, cohort=cohort)


def stories_page(
    template: str,
    rated: RatedSet,
    shape: DraftShape,
    seats: Sequence[SeatStory],
    instead: Mapping[int, int],
    **context: object,
) -> str:
    """Render the replay's template, or one that extends it. The seats must have the same turns.

    `instead` has, by turn, the card that the bot would have taken in place of a person's.
    """
    numbers = [turn.number for turn in seats[0].turns]
    places = {card.name: place for place, card in enumerate(rated.cards)}
    return render(
        template,
        rated=rated,
        facts=card_facts(rated.cards),
        draft=layout(shape, numbers) | {"seats": [_seat_for_script(seat, instead, places) for seat in seats]},
        **replay_context(shape),
        **context,
    )


def replay_context(shape: DraftShape) -> dict[str, object]:
    """Give what the replay's template needs besides the set and the draft."""
    return {
        "frame": _frame(shape),
        "shape": shape,
        "address": partial(address, shape),
        "meanings": {_spaced(term): MEANINGS[term] for term in TERMS},
        "color_names": COLOR_NAMES,
    }


def layout(shape: DraftShape, turns: list[int]) -> dict[str, object]:
    """Give the names of these turns and their places on the chart, as replay.js reads them."""
    frame = _frame(shape)
    return {
        "terms": [*map(_spaced, COLUMNS)],
        "picks": shape.pick_numbers[turns].tolist(),
        "packs": shape.pack_numbers[turns].tolist(),
        "labels": [_label(shape, turn) for turn in turns],
        "addresses": [address(shape, turn) for turn in turns],
        "across": [frame.x(turn + 1) for turn in turns],
        "up": [frame.y(0), frame.y(1)],
    }


def address(shape: DraftShape, turn: int) -> str:
    """Name a turn as the page's address does. `card` tells a pick's later cards from its first."""
    earlier = shape.taken_earlier(turn)
    card = f"&card={earlier + 1}" if earlier else ""
    return f"pack={shape.pack_numbers[turn]}&pick={shape.pick_numbers[turn]}{card}"


def _label(shape: DraftShape, turn: int) -> str:
    earlier = shape.taken_earlier(turn)
    card = f", card {earlier + 1}" if earlier else ""
    return f"Pack {shape.pack_numbers[turn]}, pick {shape.pick_numbers[turn]}{card}"


def _frame(shape: DraftShape) -> Frame:
    firsts = range(1, shape.turns + 1, shape.cards_per_round)
    middles = [first + shape.cards_per_round // 2 for first in firsts if shape.rounds < 4]
    ticks = tuple(sorted({*firsts, *middles}))
    names = tuple(f"P{shape.pack_numbers[t - 1]}p{shape.pick_numbers[t - 1]}" for t in ticks)
    turns = Axis("Pack and pick", 1, max(shape.turns, 2), ticks, names=names)
    chance = Axis("Chance of a main colour", 0, 1, (0, 0.25, 0.5, 0.75, 1), ".0%")
    return Frame(turns, chance, height=220)


def _spaced(term: str) -> str:
    return term.replace("_", " ")


def _seat_for_script(
    seat: SeatStory, instead: Mapping[int, int], places: Mapping[str, int]
) -> dict[str, object]:
    """Give a seat as replay.js reads it. templates/story.js gives the same for a draft in the browser."""
    is_person = seat.player.is_person
    forced = [f"likes {COLOR_NAMES[color]}" for color in seat.forced_colors]
    return {
        "name": seat.player.name,
        "isPerson": is_person,
        "turns": [_turn_for_script(turn, is_person, instead.get(turn.number)) for turn in seat.turns],
        "colors": [[round(p, 2) for _, p in points] for points in seat.colors.values()],
        "traits": [[trait, round(size, 3), trait in forced] for trait, size in seat.traits.items()],
        "deck": _deck_for_script(seat, places),
        "settled": _settling_for_script(seat),
    }


def _deck_for_script(seat: SeatStory, places: Mapping[str, int]) -> dict[str, object]:
    decklist = seat.player.deck
    groups = seat.curve | {"Lands": decklist.lands}
    listed = []
    for heading, entries in groups.items():
        rows = [[copies, places.get(name, name)] for name, copies in entries.items()]
        listed.append([heading, rows])
    return {
        "label": decklist.deck.label if decklist.spells else "",
        "missing": decklist.deck.missing_spells,
        "groups": listed,
    }


def _settling_for_script(seat: SeatStory) -> dict[str, int] | None:
    settled = seat.settled
    if settled is None:
        return None
    numbers = [turn.number for turn in seat.turns]
    return {"turn": numbers.index(settled.turn.number), "stays": settled.stays, "strays": settled.strays}


def _turn_for_script(turn: Turn, is_person: bool, instead: int | None) -> dict[str, object]:
    """Give a turn as replay.js reads it. An option is its card, its chance, and its terms in hundredths."""
    passed = turn.passed
    shown: dict[str, object] = {
        "taken": turn.taken,
        "takenNext": turn.still_taken[1:],
        "instead": instead,
        "options": [
            [each.card, each.chance and round(each.chance, 3), *map(each.terms.get, COLUMNS)]
            for each in turn.options
        ],
        "plans": [[name, round(chance, 2)] for name, chance in turn.plans],
        "rival": passed[0].card if passed else None,
        "remark": _remark(turn, is_person),
    }
    if passed:
        shown["forTaken"] = _reasons_for_script(turn.reasons(turn.taken, passed[0].card))
        shown["forRival"] = _reasons_for_script(turn.reasons(passed[0].card, turn.taken))
    return shown


def _reasons_for_script(found: Sequence[Reason]) -> list[list[object]]:
    return [[each.text, _spaced(each.term), round(100 * each.lead)] for each in found]


def _remark(turn: Turn, is_person: bool) -> str:
    """Say what decided a pick, where the cards' terms did not."""
    if not turn.options:
        return "The log does not show this pack."
    if turn.is_forced:
        return "The pack left no choice."
    taken = turn.option(turn.taken)
    name = turn.facts.name
    if is_person:
        return (
            f"A guard rail bars the bot from taking {name(taken.card)} here." if taken.chance is None else ""
        )
    allowed = [each for each in turn.passed if each.chance is not None]
    if allowed and allowed[0].score > taken.score:
        return f"That was luck: {name(allowed[0].card)} has the higher score."
    otherwise = max([taken, *allowed], key=_score_without_taste)
    if otherwise is not taken:
        return f"Its own taste decided: without that, {name(otherwise.card)} has the higher score."
    return ""


def _score_without_taste(option: Option) -> float:
    return option.score - option.terms["taste"] / 100
