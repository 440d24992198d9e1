"""A playtest's schedule, its intervals, and what its page says of made-up results."""

import json
import math
from collections import Counter
from dataclasses import replace
from importlib.resources import files
from itertools import combinations

import numpy as np
import pytest
from scipy import special, stats

from pipeline.bots.simulator import simulate
from pipeline.cards.card import PAIRS
from pipeline.games import engine
from pipeline.games.runner import GameResult
from pipeline.games.schedule import pairings
from pipeline.games.win_rates import deck_correlation, wilson, win_rate
from pipeline.play.game_cards import playable_decks
from pipeline.ratings_file import RatedSet
from pipeline.report.playtest import PlayedGame, Playtest, PlaytestPlan, playtest_page
from tests.pages import (
    HOSTILE_NAMES,
    NARROW,
    WIDE,
    accessibility_faults,
    chromium,
    figure,
    hostile_world,
    opened,
    table_rows,
)
from tests.unit.test_docs import text

PODS = 6
UNPLAYABLE = dict.fromkeys(HOSTILE_NAMES, "the engine does not implement part of its text")


@pytest.mark.parametrize("seats", [2, 3, 7, 8])
def test_enough_rounds_are_a_round_robin(seats):
    assert sorted(map(sorted, pairings(seats, 15))) == sorted(map(list, combinations(range(1, seats + 1), 2)))


def test_each_seat_meets_one_opponent_a_round():
    assert Counter(seat for pair in pairings(8, 3) for seat in pair) == dict.fromkeys(range(1, 9), 3)


def test_wilson_s_interval_agrees_with_scipy_s():
    expected = stats.binomtest(7, 20).proportion_ci(method="wilson")
    found = wilson(7 / 20, 20)
    assert (found.low, found.high) == pytest.approx(expected)


def test_a_mirror_is_a_win_and_a_loss():
    rate = win_rate([("a", "x"), ("b", "y"), ("a", "b"), ("x", "y")], {"a", "b"}, 0.1)
    assert rate.games == 4
    assert rate.interval().estimate == 0.75


def test_intervals_cover_the_truth_when_decks_play_many_games():
    """Every group's true rate is a half. Intervals that took the games for independent would miss it often."""
    rng = np.random.default_rng(0)
    covered = []
    naively_covered = []
    for _ in range(200):
        games = []
        for pod in range(4):
            strength = rng.normal(0, 1, 9)
            for one, other in pairings(8, 7) * 4:
                has_won = rng.random() < special.expit(strength[one] - strength[other])
                games.append(((pod, one), (pod, other)) if has_won else ((pod, other), (pod, one)))
        group = {(pod, seat) for pod in range(4) for seat in (1, 2)}
        for found, correlation in ((covered, deck_correlation(games)), (naively_covered, 0)):
            interval = win_rate(games, group, correlation).interval()
            found.append(interval.low <= 0.5 <= interval.high)
    assert 0.92 <= np.mean(covered) <= 0.99
    assert np.mean(naively_covered) < 0.7


@pytest.fixture(scope="module")
def drafted():
    world = hostile_world()
    rated = RatedSet("DEMO", "run", "", world.boosters.shape, world.cards, {"skilled": world.skilled})
    picks = simulate(world.skilled, world.boosters, PODS, 0).picks
    decks = [playable_decks(rated, pools, UNPLAYABLE) for pools in picks]
    return rated, decks, Counter(world.cards[card].name for card in picks.flat)


def playtest_with(drafted, result_of):
    """A round robin of two games a match, whose results come from the decks' colours and the game's number."""
    rated, decks, copies = drafted
    games = []
    for pod, own in enumerate(decks, 1):
        for seats in pairings(8, 7):
            colors = [own[seat - 1].deck.main_colors for seat in seats]
            games += [PlayedGame(pod, seats, n, n % 2, result_of(colors, n)) for n in (1, 2)]
    plan = PlaytestPlan(PODS, 7, 2, 0, "the skilled pod's bots")
    return Playtest(rated, "", plan, decks, copies, UNPLAYABLE, games)


def red_wins(colors, number):
    is_red = ["R" in each for each in colors]
    return GameResult(is_red.index(True) if sum(is_red) == 1 else number % 2, turns=10 + 9 * number)


@pytest.mark.slow
def test_no_deck_holds_an_unplayable_card(drafted):
    _, decks, copies = drafted
    assert all(copies[name] for name in UNPLAYABLE)
    assert not [name for pod in decks for deck in pod for name in deck.main if name in UNPLAYABLE]
    assert {sum(deck.main.values()) for pod in decks for deck in pod} == {40}


@pytest.mark.slow
def test_even_results_give_no_finding(drafted):
    test = playtest_with(drafted, lambda colors, number: GameResult(number % 2, 20))
    assert test.findings_in_words == "No colour or pair won more or fewer games than luck explains."
    assert test.pods_to_settle > PODS


@pytest.mark.slow
def test_one_pod_does_not_understate_the_pods_that_would_settle_the_pairs(drafted):
    """Eight decks show no share below an eighth, and a pair with a twentieth needs the most."""
    rated, decks, copies = drafted
    whole = playtest_with((rated, decks[:1], copies), lambda colors, number: GameResult(number % 2, 20))
    test = replace(whole, plan=replace(whole.plan, pods=1))
    slowest = max(test.rows[pair].pods_to_settle or 0 for pair in PAIRS)
    assert test.pods_to_settle == math.ceil(slowest * 2.5)


@pytest.mark.slow
def test_an_unfinished_game_is_never_a_loss(drafted):
    def red_never_finishes_its_second(colors, number):
        is_stopped = "R" in "".join(colors) and number == 2
        return GameResult(None, cause="time") if is_stopped else red_wins(colors, number)

    test = playtest_with(drafted, red_never_finishes_its_second)
    assert test.rows["R"].win_rate.losses == 0
    assert "passed the time limit" in test.finish_in_words


@pytest.mark.slow
def test_a_page_of_no_finished_game_reports_no_win_rate(drafted):
    page = playtest_page(playtest_with(drafted, lambda colors, number: GameResult(None, cause="crash")))
    assert "0 of 336 games finished. Unfinished: 336 crashed." in page
    assert "There is no win rate to report." in page


@pytest.mark.slow
def test_the_page_says_what_the_games_show(drafted, tmp_path):
    test = playtest_with(drafted, red_wins)
    path = tmp_path / "playtest.html"
    path.write_text(playtest_page(test), encoding="utf-8")
    decks = [deck for pod in test.decks for deck in pod]
    with chromium() as browser:
        with opened(browser, path, NARROW) as page:
            assert accessibility_faults(page) == []
        with opened(browser, path, WIDE) as page:
            rows = {row[0]: row for row in table_rows(page, "#colors")}
            unplayable = [row[0] for row in table_rows(page, "#unplayable")]
            never_played = page.locator("#never-played .card").all_text_contents()
            findings = page.locator("#findings").inner_text()
            lengths = table_rows(page, "#length")
            first = page.locator("header .caution").inner_text()
    red_decks = sum("R" in deck.deck.main_colors for deck in decks)
    assert figure(rows["Red"][5]) == round(100 * red_decks / len(decks))
    assert figure(rows["Red"][4]) == 14 * red_decks
    assert findings.startswith("These won more of the engine's games than luck explains: red")
    assert f"--pods {test.pods_to_settle}" in findings
    assert sorted(unplayable) == sorted(UNPLAYABLE)
    assert never_played
    assert not {name for deck in decks for name in deck.main} & set(never_played)
    assert [row[:2] for row in lengths] == [["17 to 20", "168"], ["21 to 24", "0"], ["25 to 28", "168"]]
    assert "not a forecast for people" in first


def test_the_page_and_the_manual_give_the_same_trials_of_the_pinned_engine():
    trials = json.loads(files("pipeline.games").joinpath("trials.json").read_bytes())
    assert trials["engine"] == engine.VERSION
    for name in ("worse", "fifths", "hard", "blend"):
        figures = trials[name]
        cells = f"| {figures['games']} | {figures['estimate']:.1%} | {figures['low']:.1%} to {figures['high']:.1%} |"
        assert cells in text("performance.md")
