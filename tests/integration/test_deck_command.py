import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from draftcal.cli import app
from pipeline.cards.costs import LAND_TYPES, is_castable
from pipeline.demo.world import invent_world
from pipeline.errors import UsageError
from tests.conftest import run_draftcal
from tests.games import random_pools
from tests.homes import SET

pytestmark = pytest.mark.slow

WORLD = invent_world(SET)
CARDS = dict(zip(WORLD.names, WORLD.cards, strict=True))
POOL = Counter(WORLD.names[c] for c in random_pools(WORLD, 1)[0] if not WORLD.cards[c].is_basic_land)
BASICS = set(LAND_TYPES.values())


def listed(cards):
    return "".join(f"{copies} {name}\n" for name, copies in cards.items())


def drafted(built):
    return Counter({name: n for name, n in built["main"].items() if name not in BASICS})


@pytest.fixture
def pool(tmp_path):
    path = tmp_path / "pool.txt"
    path.write_text(listed(POOL))
    return path


@pytest.fixture
def deck(calibrated_home):
    """The command, in this process."""

    def run(*args):
        options = ["--set", SET, "--home", calibrated_home.root, "--offline"]
        result = CliRunner().invoke(app, ["deck", *map(str, (*args, *options))], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in args else result.stdout

    return run


def test_json_has_forty_cards_from_the_pool_and_the_runners_up(calibrated_home):
    result = run_draftcal(
        "deck", "-", "--set", "demo", "--json", home=calibrated_home.root, input=listed(POOL)
    )
    best = json.loads(result.stdout)
    assert len(best["runners_up"]) == 3
    assert not result.stderr
    for built in (best, *best["runners_up"]):
        assert sum(built["main"].values()) == 40
        assert drafted(built) + Counter(built["sideboard"]) == POOL
        assert set(built["cuts"]) <= set(built["sideboard"])
        assert built["score"] <= best["score"]


def test_the_summary_shows_the_deck_its_cuts_and_the_runners_up(deck, pool):
    built = deck(pool, "--json")
    main, rest = deck(pool).split("Nearest cuts")
    cuts, others = rest.split("Runners-up")
    assert main.startswith(f"{SET} {built['colors']}")
    assert all(f"{copies} {name}" in main for name, copies in built["main"].items())
    assert built["cuts"]
    assert all(name in cuts for name in built["cuts"])
    assert others.splitlines()[1].split()[0].startswith(built["runners_up"][0]["colors"])


@pytest.mark.parametrize(("program", "file"), [("arena", "deck.txt"), ("mtgo", None), ("forge", "deck.DCK")])
def test_a_written_list_gives_the_same_deck_again(deck, pool, program, file):
    built = deck(pool, "--json")
    text = deck(pool, "--format", program)
    out = pool.with_name(file or "list")
    assert listed(built["main"]) in text
    deck(pool, "--out", out, *(() if file else ("--format", program)))
    assert out.read_text() == text
    assert deck(out, "--json") == built


def test_colours_lands_penalties_and_tribes_can_be_set(deck):
    def sealed(*args):
        return deck("--sealed", 3, "--packs", 8, "--json", *args)

    def count(built, test):
        return sum(n for name, n in built["main"].items() if test(CARDS[name]))

    usual = sealed()
    forced = sealed("--colors", "gw", "--lands", 15)
    assert forced["colors"] == "WG"
    assert count(forced, lambda card: is_castable(card, "WG")) == 40
    assert count(forced, lambda card: card.is_land) == 15
    assert sealed("--splash-penalty", 0, "--casting-penalty", 0)["splash"]
    assert not sealed("--splash-penalty", 100)["splash"]
    tribal = sealed("--tribe", "moths", "--tribe", "Newt", "--tribe-bonus", 20)
    before = count(usual, lambda c: c.name.endswith(("Moth", "Newt")))
    after = count(tribal, lambda c: c.name.endswith(("Moth", "Newt")))
    assert after > before


@pytest.mark.parametrize("flat", [(), ("--flat",)])
def test_a_sealed_pool_is_the_same_for_the_same_seed(deck, flat):
    first = deck("--sealed", 0, "--json", *flat)
    again = deck("--sealed", 0, "--json", *flat)
    other = deck("--sealed", 1, "--json", *flat)
    assert again == first
    assert other != first
    assert 6 * 13 - 6 <= drafted(first).total() + sum(first["sideboard"].values()) <= 6 * 14


def test_a_thin_pool_gives_a_deck_and_a_warning(calibrated_home, pool):
    thin = Counter(list(POOL.elements())[:12])
    pool.write_text(listed(thin))
    result = run_draftcal("deck", pool, "--set", SET, "--json", home=calibrated_home.root)
    built = json.loads(result.stdout)
    assert drafted(built) == thin
    assert sum(built["main"].values()) == 40
    assert "thin" in result.stderr
    assert "12 of the 23" in result.stderr


def test_an_unknown_name_gives_the_nearest_match(calibrated_home, pool):
    pool.write_text(f"1 Brass Compass\n2 Bras Ketle\n{listed(POOL)}")
    result = run_draftcal("deck", pool, "--set", SET, home=calibrated_home.root, check=False)
    assert result.returncode == 1
    assert result.stdout == ""
    assert "line 2" in result.stderr
    assert "Did you mean 'Brass Kettle'?" in result.stderr


def test_a_wrong_call_names_its_remedy_and_leaves_the_pool(deck, pool):
    calls = {
        "Give either": (),
        "--flat is for": (pool, "--flat"),
        "both print": (pool, "--json", "--format", "mtgo"),
        "which the command reads": (pool, "--out", pool),
        "Did you mean 'Moth'": (pool, "--tribe", "Mothh"),
    }
    for remedy, args in calls.items():
        with pytest.raises(UsageError, match=remedy):
            deck(*args)
    assert pool.read_text() == listed(POOL)
