"""Our pick rules and the log reader, against what the real simulators did."""

import gzip
import json
from functools import partial

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD, Boosters, DraftShape
from pipeline.cards.json_files import read_scryfall
from pipeline.exports.format import ExportedSet, format_named
from pipeline.exports.xmage import xmage_rule
from pipeline.exports.xmage_common import is_removal
from tests.logs import read_log

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(real_data):
    return real_data / "simulators"


@pytest.fixture(scope="module")
def dsk(real_data):
    with (real_data / "dsk" / "scryfall-cards.json").open("rb") as stream:
        cards = tuple({each.card.name: each.card for each in read_scryfall(stream) if each}.values())
    return ExportedSet("DSK", cards, Boosters.flat(cards, DraftShape()))


def recorded(folder, name):
    with gzip.open(folder / f"{name}.jsonl.gz") as lines:
        return [*map(json.loads, lines)]


def ratings_of(folder, dsk, format_name, cases):
    text = (folder / cases[0]["ratings"]).read_text(encoding="utf-8")
    return format_named(format_name).read(dsk, text).native_ratings


def our_picks(rule, native_ratings, dsk, cases):
    """The place in its pack of the card that the rule takes in each case, given that case's pool."""
    index = {card.name: c for c, card in enumerate(dsk.cards)}

    def table(field):
        cards = np.full((len(cases), max(len(case[field]) for case in cases)), NO_CARD, np.int16)
        for row, case in zip(cards, cases, strict=True):
            row[: len(case[field])] = [index[name] for name in case[field]]
        return cards

    seats = rule(dsk.cards)(native_ratings, len(cases))
    for cards in table("pool").T:
        seats.take(cards)
    assert len(cases) == 6720
    return seats.choose(table("pack")).tolist()


@pytest.mark.parametrize(("format_name", "tie"), [("draftmancer", 1e-9), ("forge", 1e-9), ("xmage-next", -1)])
def test_the_rule_makes_every_recorded_pick(folder, dsk, format_name, tie):
    """Draftmancer breaks ties at random, and some of Forge's fall on rounding."""
    cases = recorded(folder, format_name.replace("next", "later"))
    picks = our_picks(format_named(format_name).rule, ratings_of(folder, dsk, format_name, cases), dsk, cases)
    assert [
        case
        for case, pick in zip(cases, picks, strict=True)
        if pick != case["pick"] and abs(case["scores"][pick] - case["scores"][case["pick"]]) > tie
    ] == []


def test_the_rule_of_xmage_1_4_61_makes_every_pick_given_what_only_xmage_knows(folder, dsk):
    """That is its removal flags, and the two reprints that its own files rate higher."""
    cases = recorded(folder, "xmage-1.4.61")
    facts = recorded(folder, "xmage-1.4.61-cards")
    flagged = {card["name"] for card in facts if card["is_removal"]}
    ratings = ratings_of(folder, dsk, "xmage", cases)
    bases = {card["name"]: card["base"] for card in facts}
    raised = [c for c, card in enumerate(dsk.cards) if ratings[c] and bases[card.name] != ratings[c]]
    assert len(raised) == 2
    assert all(bases[dsk.cards[c].name] > ratings[c] for c in raised)
    ratings[raised] = [bases[dsk.cards[c].name] for c in raised]
    rule = partial(xmage_rule, is_removal=lambda card: card.name in flagged)
    assert our_picks(rule, ratings, dsk, cases) == [case["pick"] for case in cases]
    found = {card.name for card in dsk.cards if is_removal(card)}
    assert found <= flagged
    assert len(flagged - found) <= 1


def test_the_rule_of_xmage_1_4_61_makes_most_picks_from_the_file_and_the_cards_alone(folder, dsk):
    cases = recorded(folder, "xmage-1.4.61")
    picks = our_picks(xmage_rule, ratings_of(folder, dsk, "xmage", cases), dsk, cases)
    assert np.mean([pick == case["pick"] for case, pick in zip(cases, picks, strict=True)]) >= 0.95


@pytest.mark.parametrize(
    ("name", "cards", "set_aside"),
    [
        ("plain", [42], []),
        ("eight", [42] * 8, []),
        ("list", [42] * 5, []),
        ("dropend", [42, 20], [22]),
        ("pick2", [42], []),
        ("double", [42], []),
        ("burn", [15], []),
    ],
)
def test_a_log_as_draftmancer_downloads_it_gives_the_humans_picks(folder, name, cards, set_aside):
    log = read_log(gzip.decompress((folder / "draftmancer-logs" / f"DraftLog_{name}.txt.gz").read_bytes()))
    assert np.bincount([pick["draft"] for pick in log["picks"]]).tolist() == cards
    assert [note["rows_set_aside"] for note in log["notes"]] == set_aside
    assert max(pick["pick_number"] for pick in log["picks"]) <= 14
    assert {draft["set_code"] for draft in log["drafts"]} == {"DSK"}
