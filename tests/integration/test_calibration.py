"""From logs and settings to published ratings."""

import tomllib
from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.drafts import DraftShape
from pipeline.bots.features import JOBS
from pipeline.demo.files import write_cards, write_logs, write_mtgo_logs
from pipeline.demo.world import invent_world
from pipeline.home import Home
from pipeline.release.published import published_ratings
from pipeline.settings import Settings
from tests.bots import WORLD, correlation
from tests.conftest import run_draftcal
from tests.homes import SET, add_logs, configure, live_run, load, rows, update

pytestmark = pytest.mark.slow

TRUTH = WORLD.skilled.ratings.rating
PINNED, NUDGED, CORRECTED = [card.name for card in WORLD.cards if card.colors == "W"][:3]


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    configure(home)
    home.raw.mkdir(parents=True)
    return home


def publish(home, set_code=SET):
    result = update(home, set_code)
    assert result.outcome == "published", result.message
    return published_ratings(home, set_code)


def origins(home):
    return dict(rows(home, "SELECT card, origin FROM ratings WHERE pod_type = 'skilled'"))


def test_the_skilled_drafters_ratings_are_recovered_and_not_the_crowd_s(home):
    configure(home, rest="[cohort]\nenough_drafts = 300")
    write_logs(home.raw, WORLD, skilled=400, crowd=1200, mtgo=0)
    found = publish(home).bots["fitted"].ratings.rating
    assert correlation(found, TRUTH) > 0.97
    assert correlation(found, WORLD.crowd.ratings.rating) < 0.9


@pytest.mark.long
def test_overrides_survive_recalibration_and_do_not_pile_up(own_home):
    overrides = f"""
        [sets.demo.cards]
        "{PINNED.lower()}" = {{ pin = 9.5 }}
        "{NUDGED}" = {{ nudge = -2 }}
        [sets.demo.pairs]
        gw = {{ nudge = 1 }}
    """
    configure(own_home, rest=overrides)
    for seed in (1, 2):
        add_logs(own_home, drafts=10, seed=seed)
        rated = publish(own_home)
        found = rows(own_home, "SELECT card, [rating, calibrated_rating, bot_apn] FROM ratings")
        pinned, _, apn = dict(found)[PINNED]
        nudged, calibrated, _ = dict(found)[NUDGED]
        assert pinned == 9.5
        assert apn < 3
        assert nudged == pytest.approx(calibrated - 2)
        lean = rated.bot().ratings.preference - rated.bots["fitted"].ratings.preference
        assert rated.bot().features.strategies[lean.argmax()].name == "WG"
        assert lean.max() < 1.6
    assert origins(own_home)[PINNED] == "override"
    assert origins(own_home)[NUDGED] == "logs, with an override"


def test_an_unknown_name_in_an_override_gets_the_nearest_match(own_home):
    configure(own_home, rest=f'[sets.DEMO.cards]\n"{PINNED[:-1]}xx" = {{ pin = 1 }}')
    before = live_run(own_home)
    result = update(own_home)
    assert result.outcome == "failed"
    assert PINNED in result.message
    assert live_run(own_home) == before


def test_corrected_roles_and_declared_archetypes_reach_the_bots(own_home):
    tailoring = f"""
        [sets.DEMO.roles]
        "{CORRECTED}" = ["ramp"]
        [sets.DEMO.archetypes.skies]
        colors = "UW"
        key_cards = ["{PINNED}", "{NUDGED}"]
    """
    configure(own_home, rest=tailoring)
    features = publish(own_home).bot().features
    jobs = np.array(JOBS)[features.jobs[WORLD.names.index(CORRECTED)]]
    assert "ramp" in jobs
    assert not {"creature", "removal"} & set(jobs)
    skies = features.strategies[-1]
    assert skies.name == "skies"
    assert skies.colors == "WU"
    assert [WORLD.names[c] for c in skies.key_cards] == [PINNED, NUDGED]


def test_suggested_archetypes_are_printed_as_settings(own_home):
    record = own_home.runs / live_run(own_home) / "run.json"
    suggestion = '{"colors": "WU", "key_cards": ["Say \\"Hi\\""], "share": 0.2, "separation": 2}'
    record.write_text(
        record.read_text().replace('"suggested_archetypes": []', f'"suggested_archetypes": [{suggestion}]')
    )
    printed = run_draftcal("archetypes", "--set", SET, home=own_home.root).stdout
    (archetype,) = Settings.model_validate(tomllib.loads(printed)).for_set(SET).archetypes.values()
    assert archetype.colors == "WU"
    assert archetype.key_cards == ('Say "Hi"',)


@pytest.mark.long
def test_day_one_runs_on_card_facts_then_on_a_review_and_then_the_logs_take_over(home, tmp_path):
    write_cards(home.raw / "cards.json", WORLD.cards)
    from_facts = correlation(publish(home).bot().ratings.rating, TRUTH)
    assert set(origins(home).values()) == {"card facts"}

    review = tmp_path / "review.csv"
    grades = np.round(TRUTH + np.random.default_rng(0).normal(0, 0.7, len(TRUTH)))
    review.write_text("Name,Grade\n" + "".join(map("{},{}\n".format, WORLD.names, grades)))
    run_draftcal("calibrate", "--set", SET, "--prior", review, home=home.root)
    from_review = correlation(published_ratings(home, SET).bot().ratings.rating, TRUTH)
    assert set(origins(home).values()) == {"prior"}

    review.unlink()  # it is remembered
    write_mtgo_logs(home.raw / "mtgo", WORLD.drafts(25), WORLD.names, SET)
    from_both = correlation(publish(home).bot().ratings.rating, TRUTH)
    assert set(origins(home).values()) == {"logs and prior"}
    assert 0.5 < from_facts < from_review < from_both


def test_a_new_set_can_borrow_an_earlier_set_s_weights(own_home):
    write_cards(own_home.raw / "next.json", invent_world("NEXT", seed=1).cards)
    configure(own_home, rest='[sets.NEXT]\nweights_from = "DEMO"')
    borrowed = publish(own_home, "NEXT").bot()
    own = published_ratings(own_home, SET).bot()
    np.testing.assert_allclose(borrowed.weights.to_vector(), own.weights.to_vector())


def test_too_many_unknown_cards_stop_a_calibration_until_their_file_is_loaded(home):
    write_mtgo_logs(home.raw, WORLD.drafts(20), WORLD.names, SET)
    result = update(home)
    assert result.outcome == "failed"
    assert "Scryfall or MTGJSON file for DEMO" in result.message
    write_cards(home.raw / "cards.json", WORLD.cards)
    assert len(publish(home).cards) == len(WORLD.cards)


def test_pick_two_logs_calibrate_in_pods_of_their_own_shape(home):
    shape = DraftShape(14, pod_size=4, cards_per_pick=2)
    write_logs(home.raw, invent_world(shape=shape), skilled=150, crowd=0, mtgo=0)
    assert publish(home).shape == shape
    ((last,),) = rows(home, "SELECT max(bot_apn) FROM ratings")
    assert 6 < last <= 7


def test_a_cube_calibrates_and_has_no_rarity_adjustment(home):
    world = invent_world(per_color=70)
    cards = [replace(card, printing_set=f"S{c % 9}") for c, card in enumerate(world.cards)]
    cube = replace(world, boosters=replace(world.boosters.flat(cards, DraftShape()), is_cube=True))
    write_cards(home.raw / "cards.json", cards)
    write_mtgo_logs(home.raw, cube.drafts(60), world.names, "CUBE")
    load(home)
    assert rows(home, "SELECT DISTINCT set_code FROM drafts") == [("CUBE",)]
    publish(home, "CUBE")
    assert rows(home, "SELECT max(abs(apn_adjusted - apn)) FROM card_stats") == [(0,)]
