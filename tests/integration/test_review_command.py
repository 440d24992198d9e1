"""A player's own log, given to `review` and to `deck`."""

import datetime as dt
import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from draftcal.cli import app
from pipeline.bots.drafts import NO_CARD, DraftShape
from pipeline.bots.simulator import simulate
from pipeline.demo.files import card_object
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.demo.world import invent_world
from pipeline.errors import DraftcalError, UsageError
from tests.arena_log import Event, arena_log, draft_lines
from tests.bots import WORLD
from tests.draftmancer_log import draftmancer_log
from tests.homes import SET, load, rows
from tests.mtgo_log import START, mtgo_log
from tests.pages import (
    HOSTILE_NAMES,
    NARROW,
    accessibility_faults,
    chromium,
    home_with_bots,
    hostile_world,
    opened,
    table_rows,
)

pytestmark = pytest.mark.slow

DRAFTS = WORLD.drafts(2, seed=91)
FITTED = "The bot was fitted on this draft"


def run(home, *arguments):
    """Run the command in this process, and give its standard output."""
    result = CliRunner().invoke(app, [*map(str, arguments), "--home", str(home.root)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def review(home, log, *options):
    """Give the page's text, and the names of the cards that it says were taken."""
    out = log.with_name("review.html")
    run(home, "review", log, "--out", out, *options)
    page = out.read_text(encoding="utf-8")
    facts = json.loads(re.search(r'id="facts">(.*?)</script>', page)[1])
    (seat,) = json.loads(re.search(r"const draft = (.*);", page)[1])["seats"]
    return page, [facts[turn["taken"]][0] for turn in seat["turns"]]


def written(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    return path


def pool(drafts, row, names=WORLD.names):
    return [names[card] for card in drafts.picks[row] if card != NO_CARD]


def test_the_page_leads_with_the_worst_pick_shows_the_open_colour_and_ends_with_the_deck(tmp_path):
    world = hostile_world()
    rating = world.skilled.ratings.rating
    colors = world.skilled.features.colors
    no_green = replace(
        world.skilled, ratings=replace(world.skilled.ratings, rating=rating - 4 * colors[:, 4])
    )
    drafts = world.drafts(1, seed=3, among=no_green)
    names = world.names
    spells = [card for card in drafts.packs[0, 28].tolist() if not world.cards[card].is_basic_land]
    worst = min(spells, key=rating.__getitem__)
    drafts.picks[0, 28] = worst
    hostile = names.index(HOSTILE_NAMES[0])
    names[worst], names[hostile] = names[hostile], names[worst]
    cards = [replace(card, name=name, full_name=name) for card, name in zip(world.cards, names, strict=True)]
    home = home_with_bots(tmp_path, replace(world, cards=tuple(cards)))
    write_drafts(tmp_path / "mine.csv", drafts, names, [Seat("mine")], SET)
    printed = run(home, "review", tmp_path / "mine.csv", "--out", tmp_path / "review.html")

    with chromium() as browser, opened(browser, tmp_path / "review.html", NARROW) as page:
        headings = page.locator("h2").all_text_contents()
        assert "changed your deck" in headings[0]
        assert "flowing" in headings[1]
        assert headings[-1].startswith("Deck")
        first = page.locator(".difference").first
        assert first.locator(".yours .card").text_content() == HOSTILE_NAMES[0]
        best = first.locator(".bots .card").text_content()
        assert f"{best} has a higher rating than {HOSTILE_NAMES[0]}." in first.text_content()
        assert re.search(f"It gains .*{best}", first.locator(".effect").text_content())
        assert f"Pack 3, pick 1: you took {HOSTILE_NAMES[0]}; the bot takes {best}." in printed
        assert accessibility_faults(page) == []
        first.get_by_role("link").click()
        expect(page.locator("#label")).to_be_in_viewport()
        assert page.locator("#label").inner_text() == "Pack 3, pick 1"
        assert table_rows(page, "#pack")[0][0] == best
        assert page.locator(".flow[data-color=G] .flowing").count() == page.locator(".flowing").count() == 3
        assert page.locator(".picks .card").all_text_contents() == pool(drafts, 0, names)
        assert sum(map(int, page.locator(".deck .copies").all_text_contents())) == 40
        page.locator("#agreement a").click()
        expect(page.locator("#deck-1")).to_be_in_viewport()
        page.go_back()
        page.go_back()
        expect(page.locator("#label")).to_have_text("Pack 1, pick 1")
        expect(first).to_be_in_viewport()
        page.goto(f"{page.url}#seat=1&pack=2&pick=5")
        expect(page.locator("#label")).to_be_in_viewport()


def test_an_arena_log_gives_its_latest_draft_though_the_first_pack_is_missing(own_home, tmp_path):
    ids = range(80_000, 80_000 + len(WORLD.cards))
    events = [
        Event(f"PremierDraft_{SET}_20260101", f"draft-{n}", f"course-{n}", "2026-early") for n in (0, 1)
    ]
    log = written(
        tmp_path / "Player.log", arena_log(*(draft_lines(DRAFTS, n, ids, events[n]) for n in (0, 1)))
    )
    with pytest.raises(DraftcalError, match="only the cards' Arena ids"):
        review(own_home, log)
    cards = [card_object(card) | {"arena_id": id_} for card, id_ in zip(WORLD.cards, ids, strict=True)]
    written(own_home.raw / "arena-cards.json", json.dumps(cards))
    load(own_home)
    page, taken = review(own_home, log)
    assert taken == pool(DRAFTS, 1)
    assert "of your 38 picks" in page
    assert FITTED not in page
    assert "Drafter0" not in page


def test_a_folder_of_mtgo_logs_is_listed_by_date_and_a_draft_is_chosen(calibrated_home, tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    for row in (0, 1):
        text = mtgo_log(DRAFTS, row, WORLD.names, SET, time=START - dt.timedelta(days=row))
        written(folder / f"{row}.txt", text)
    older, newer = run(calibrated_home, "review", folder, "--list").splitlines()
    assert older.endswith(pool(DRAFTS, 1)[0])
    assert newer.endswith(pool(DRAFTS, 0)[0])
    assert review(calibrated_home, folder, "--draft", older.split()[1][:8])[1] == pool(DRAFTS, 1)
    with pytest.raises(UsageError, match="from 1 to 2"):
        review(calibrated_home, folder, "--draft", 3)


def test_a_pick_two_pod_finds_its_set_and_offers_its_seats_without_names(tmp_path, caplog):
    world = invent_world("TWO", DraftShape(pod_size=4, cards_per_pick=2))
    home_with_bots(tmp_path, replace(world, set_code="ONE", boosters=WORLD.boosters))
    home = home_with_bots(tmp_path, world)
    pod = simulate(world.skilled, world.boosters, 1, 0).drafts()
    log = written(tmp_path / "pod.json", draftmancer_log(pod, world.names, "ONE", bots=[3]))
    with pytest.raises(UsageError, match="3 seats of one pod") as refusal:
        review(home, log)
    page, taken = review(home, log, "--draft", 3)
    assert "Your draft of TWO" in page
    assert Counter(taken) == Counter(pool(pod, 2, world.names))
    assert re.search(r"of your 18 picks, and takes \d+ of those 36 cards", page)
    assert "Drafter" not in str(refusal.value) + caplog.text + page


def test_a_draft_that_the_bot_was_fitted_on_gets_a_warning(calibrated_home, tmp_path, caplog):
    ((draft_id,),) = rows(calibrated_home, "SELECT min(draft_id) FROM drafts WHERE NOT is_holdout")
    run(calibrated_home, "review", calibrated_home.raw, "--draft", draft_id, "--out", tmp_path / "r.html")
    assert FITTED in caplog.text
    assert FITTED in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert rows(calibrated_home, "SELECT count(*) FROM drafts") == [(200,)]


def test_an_unfinished_draft_with_an_unrated_card_is_reviewed_as_far_as_it_goes(calibrated_home, tmp_path):
    drafts = replace(DRAFTS, picks=np.where(np.arange(42) < 20, DRAFTS.picks, NO_CARD))
    names = WORLD.names
    names[drafts.picks[0, 0]] = "Stranger"
    page, taken = review(calibrated_home, written(tmp_path / "log.txt", mtgo_log(drafts, 0, names, SET)))
    assert taken == pool(drafts, 0, names)
    assert "only 20 of the" in page
    assert "no rating for 1 of the cards seen, such as Stranger" in page


def test_a_wrong_call_names_its_remedy_and_leaves_the_log(calibrated_home, tmp_path):
    text = mtgo_log(DRAFTS, 0, [f"Other {card}" for card in range(len(WORLD.cards))], "XYZ")
    log = written(tmp_path / "log.txt", text)
    calls = {
        "with --out": (),
        "which the command reads": ("--out", log),
        "calibrate --set XYZ": ("--out", tmp_path / "r"),
    }
    for remedy, options in calls.items():
        with pytest.raises(DraftcalError, match=remedy):
            run(calibrated_home, "review", log, *options)
    assert list(tmp_path.iterdir()) == [log]
    assert log.read_bytes().decode() == text


def test_deck_takes_a_log_as_it_takes_the_list_and_names_no_player(calibrated_home, tmp_path, caplog):
    text = mtgo_log(DRAFTS, 0, WORLD.names, SET)
    log = written(tmp_path / f"Drafter0-2025.1.13-7000-{SET * 3}.txt", text)
    listed = written(tmp_path / "pool.txt", "\n".join(pool(DRAFTS, 0)))
    built = run(calibrated_home, "deck", log, "--json")
    assert built == run(calibrated_home, "deck", listed, "--set", SET, "--json")
    with pytest.raises(DraftcalError, match="no draft with a finished pick") as refusal:
        run(calibrated_home, "deck", written(log, text[: text.index("------")]))
    assert "Drafter" not in built + caplog.text + str(refusal.value)
    with pytest.raises(UsageError, match="Name it with --set"):
        run(calibrated_home, "deck", listed)
