"""ratings.json has the fields that docs/ratings-json.md names, and a damaged one is refused."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from pipeline.errors import NewerFormatError, RefusedFileError
from pipeline.ratings_file import RatedSet, read_ratings, write_ratings
from tests.bots import WORLD, busy_bot

PAGE = Path(__file__).parents[2] / "docs" / "ratings-json.md"


def written(folder, bot, shape=WORLD.boosters.shape):
    write_ratings(folder / "ratings.json", RatedSet("DEMO", "run", "", shape, WORLD.cards, {"skilled": bot}))
    return folder / "ratings.json"


def test_the_page_names_every_field_job_and_trait(tmp_path):
    file = json.loads(written(tmp_path, busy_bot()).read_bytes())
    tables = (
        file["shape"],
        file["strategies"][0],
        file["cards"][0],
        file["weights"],
        file["bots"]["skilled"],
    )
    names = set().union(file, *tables, file["population"], file["jobs"], file["population"]["traits"])
    assert names - set(re.findall(r"`(\w+)`", PAGE.read_text(encoding="utf-8"))) == set()


MISSING = object()


def edited(folder, where, value):
    """Write a good file, and then set or remove the entry at a dotted path."""
    path = written(folder, busy_bot())
    file = json.loads(path.read_bytes())
    entry = file
    *parents, last = (int(key) if key.isdigit() else key for key in where.split("."))
    for key in parents:
        entry = entry[key]
    if value is MISSING:
        del entry[last]
    else:
        entry[last] = value
    path.write_text(json.dumps(file), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("where", "value", "cause"),
    [
        ("weights.hedge.0", float("nan"), "weights.hedge.0: the number is not finite"),
        ("weights.hedge", [], "weights.hedge"),
        ("weights.commit.0", 1000, "so large"),
        ("weights.reach.0", MISSING, "weights.reach must have 6 entries"),
        ("weights.pace", [0] * 17, "weights.pace must have 13 entries"),
        ("bots", {}, "bots"),
        ("bots.skilled.rating", MISSING, "bots.skilled.rating"),
        ("bots.skilled.rating.0", MISSING, "bots.skilled.rating must have"),
        ("bots.skilled.rating.0", 1e300, "so large"),
        ("bots.skilled.rating.0", "high", "bots.skilled.rating.0"),
        ("bots.skilled.offset.3.0", MISSING, "offset must have .* by 11 entries"),
        ("bots.skilled.enables.3", 1, "bots.skilled.enables.3"),
        ("bots.skilled.tier.0", 2, "bots.skilled.tier.0"),
        ("bots.skilled.tier", [], "bots.skilled.tier must have"),
        ("cards", [], "cards"),
        ("cards.0.name", MISSING, "cards.0.name"),
        ("cards.0.mana_value", float("nan"), "cards.0.mana_value: the number is not finite"),
        ("cards.0.reach.0", 8, "cards.0.reach.0"),
        ("cards.0.reach.0", -1, "cards.0.reach.0"),
        ("cards.0.reach.0", MISSING, "reach must have"),
        ("cards.0.jobs.0", MISSING, "cards.0.jobs"),
        ("strategies", [{"name": "WU", "colors": "WU"}] * 17, "at most 16"),
        ("strategies.0", MISSING, "the first ten must be"),
        ("strategies.10.colors", "", "a colour or a key card"),
        ("strategies.10.key_cards", [len(WORLD.cards)], "a colour or a key card"),
        ("shape.pack_size", 0, "no draft can be"),
        ("shape.cards_left", 14, "no draft can be"),
        ("shape.cards_left", -1, "no draft can be"),
        ("shape.rounds", 10**12, "no draft can be"),
        ("population.spread.0", -1, "population.spread.0"),
        ("population.spread.0", MISSING, "population.spread must have 15"),
        ("population.traits.0", "luck", "draftcal's traits"),
        ("population.correlation", [[1] * 15] * 15, "positive definite"),
        ("deck_values", [[0] * 10], "deck_values must have"),
        ("model", "huge", "model"),
    ],
)
def test_a_damaged_file_is_refused_with_the_field_at_fault(tmp_path, where, value, cause):
    with pytest.raises(RefusedFileError, match=f"is damaged .*{cause}"):
        read_ratings(edited(tmp_path, where, value))


@pytest.mark.parametrize(
    "content", [b"", b'{"format_version":1,"se', b"[]", b"\xff\xfe", b"[" * 100_000], ids=len
)
def test_what_is_no_json_object_is_refused(tmp_path, content):
    path = tmp_path / "ratings.json"
    path.write_bytes(content)
    with pytest.raises(RefusedFileError, match="is damaged"):
        read_ratings(path)


def test_a_newer_file_asks_for_an_upgrade_whatever_else_it_holds(tmp_path):
    path = tmp_path / "ratings.json"
    path.write_text('{"cards": 3, "format_version": 2}')
    with pytest.raises(NewerFormatError, match=r"version 2.*Upgrade"):
        read_ratings(path)


@pytest.mark.parametrize(
    ("where", "name"),
    [
        ("weights.hedge", "hedge"),
        ("weights.pace", "pace"),
        ("bots.skilled.gamble", "gamble"),
    ],
)
def test_a_parameter_that_the_file_lacks_is_zero(tmp_path, where, name):
    bot = read_ratings(edited(tmp_path, where, MISSING)).bot()
    whole = busy_bot()
    expected = whole.weights.arrays() | whole.ratings.arrays()
    expected[name] = np.zeros_like(expected[name])
    for each, array in (bot.weights.arrays() | bot.ratings.arrays()).items():
        np.testing.assert_allclose(array, expected[each], atol=1e-6, strict=True)


@pytest.mark.parametrize(
    "where", ["later", "weights.later", "bots.skilled.later", "cards.0.later", "shape.later"]
)
def test_a_file_reads_back_as_it_was_written_and_unknown_fields_are_ignored(tmp_path, where):
    rated = read_ratings(edited(tmp_path, where, {"added": "by a later version"}))
    again = tmp_path / "again.json"
    write_ratings(again, rated)
    assert rated.cards == WORLD.cards
    assert json.loads(again.read_bytes()) == json.loads(written(tmp_path, busy_bot()).read_bytes())


def test_a_failed_run_s_numbers_can_be_written_but_not_read(tmp_path):
    path = written(tmp_path, busy_bot().shifted(np.nan))
    with pytest.raises(RefusedFileError, match="not finite"):
        read_ratings(path)
