import io
import os
import re
import signal
import subprocess
import sys
from collections import Counter

import numpy as np
import pexpect
import polars as pl
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from draftcal.cli import app
from draftcal.draft_screen import Screen
from pipeline.bots.drafts import DraftShape
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import LivePod
from pipeline.cards.costs import LAND_TYPES
from pipeline.text.table import plain_cell
from tests.conftest import run_draftcal
from tests.pages import (
    HOSTILE_NAMES,
    HOSTILE_TEXT,
    NARROW,
    accessibility_faults,
    chromium,
    figure,
    home_with_bots,
    hostile_world,
    opened,
    table_rows,
)

pytestmark = pytest.mark.slow

WORLD = hostile_world()
PICK_TWO = DraftShape(pack_size=15, pod_size=4, rounds=2, cards_per_pick=2, cards_left=2)


@pytest.fixture
def home(tmp_path):
    return home_with_bots(tmp_path, WORLD)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def heed_ctrl_c():
    """Tests that run as a background job inherit an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def terminal(home, *options):
    arguments = ["-m", "draftcal", "draft", "--set", "DEMO", "--offline", "--home", str(home.root), *options]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "160", "PYTHONUTF8": "1"}
    return pexpect.spawn(
        sys.executable, arguments, env=environment, encoding="utf-8", timeout=180, preexec_fn=heed_ctrl_c
    )


def plain(text):
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", text)


def live_pod(world=WORLD, seed=0):
    drawn = np.full((world.boosters.shape.pod_size, len(MEAN_PERSONALITY)), np.nan)
    return LivePod(world.skilled, world.skilled, world.boosters, drawn, seed)


@pytest.fixture
def typed(monkeypatch, capsys):
    def play(pod, *lines, world=WORLD):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join([*lines, "q\n"])))
        Screen(pod, world.cards).play()
        return plain(capsys.readouterr().err)

    return play


def test_a_whole_draft_in_a_terminal_ends_with_a_deck_and_a_replay(home, browser):
    child = terminal(home, "--seed", "5", "--pod", "field", "--personality", "2=7")
    taken = []
    for turn in range(42):
        child.expect(f"Pack {turn // 14 + 1}, pick {turn % 14 + 1}")
        child.expect("pick> ")
        offered = re.findall(r"(?m)^ *\d+ [CURM] (.*)", plain(child.before))
        assert len(offered) == 14 - turn % 14
        child.sendline(str(turn % len(offered) + 1))
        child.expect(r"You take (.*?)\.\r\n")
        taken.append(child.match[1])
        assert offered[turn % len(offered)].startswith(taken[-1])
    ending = plain(child.read())
    assert child.wait() == 0
    main = re.search(r"(?s)\nDeck\n(.*?)\n\n", ending)[1]
    deck = Counter({name: int(copies) for copies, name in re.findall(r"(\d+) (.*)", main)})
    assert deck.total() == 40
    assert set(deck - Counter(taken)) <= set(LAND_TYPES.values())

    (replay,) = (home.processed / "replays").iterdir()
    assert str(replay) in ending
    (saved,) = (home.processed / "forge").iterdir()
    assert str(saved) in ending
    assert {path.name for path in saved.iterdir()} == {"human.dck", *(f"ai-{n}.dck" for n in range(1, 8))}
    with opened(browser, replay) as page:
        assert page.locator(".seat:visible .picks .card").all_text_contents() == taken
        assert page.locator("#why").inner_text().startswith(f"You took {taken[0]}")
        assert "personality 7" in page.locator("#seats button").nth(1).inner_text()


def test_a_draft_of_another_shape_is_saved_as_forge_keeps_one(home):
    forge = home.root / "decks" / "draft"
    options = ["--seats", "4", "--pack-size", "15", "--cards-per-pick", "2", "--format", "forge"]
    arguments = ["draft", "--set", "DEMO", *options, "--forge", str(forge), "--home", str(home.root)]
    printed = [
        CliRunner().invoke(app, [*arguments, "--seed", seed], input="f\n", catch_exceptions=False).stdout
        for seed in "12"
    ]
    for folder, mine in zip(sorted(forge.iterdir()), printed, strict=True):
        decks = {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}
        assert set(decks) == {"human.dck", "ai-1.dck", "ai-2.dck", "ai-3.dck"}
        assert decks["human.dck"] == f"[metadata]\nName={folder.name}\n{mine[mine.index('[Main]') :]}"
        mains = {re.search(r"(?s)\[Main]\n(.*)\[Sideboard]", text)[1] for text in decks.values()}
        assert [sum(map(int, re.findall(r"(?m)^\d+", main))) for main in mains] == [40] * 4


@pytest.mark.parametrize(("key", "cause"), [("c", "Interrupted"), ("d", "The input ended")])
def test_ctrl_c_and_ctrl_d_leave_the_picks_so_far_and_the_seed(home, key, cause):
    child = terminal(home, "--seed", "5")
    child.expect("pick> ")
    child.sendline("1")
    child.expect(r"You take (.*?)\.\r\n")
    card = child.match[1]
    child.expect("pick> ")
    child.sendcontrol(key)
    ending = plain(child.read())
    assert child.wait() == 1
    assert f"1 {card}\nerror: {cause} after 1 of 42 cards" in ending
    assert "--seed 5" in ending
    assert "Traceback" not in ending


def test_ctrl_c_ends_a_command_that_is_waiting_for_the_rest_of_a_pipe(home):
    command = [sys.executable, "-m", "draftcal", "deck", "-", "--set", "DEMO", "--home", home.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        process.stdin.write(b"\n" * 500_000)  # more than a pipe holds, so the command is now reading
        process.stdin.flush()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_wrong_keys_take_nothing(typed):
    pod = live_pod()
    wrong = ["", "0", "15", "-1", "1.5", "x", "²", "\x1b[A", "no such card", "1 1", "9" * 5000, "?99"]
    shown = typed(pod, *wrong, "1 2")
    assert pod.turn == 0
    assert shown.count("Type a number from 1 to 14") == len(wrong)
    assert "This pick takes 1" in shown


def test_a_card_is_read_and_taken_by_name_and_stays_text(typed):
    world = hostile_world(names=["[red]Odd[/red] \x1b]0;title\x07 Name"])
    card = next(c for c, each in enumerate(world.cards) if "Odd" in each.name)
    pods = (live_pod(world, seed) for seed in range(99))
    pod = next(pod for pod in pods if card in pod.pack)
    shown = typed(pod, "?odd", "ODD", "p", world=world)
    assert pod.pool == [card]
    assert HOSTILE_TEXT in shown
    assert r"You take [red]Odd[/red] \x1b]0;title\x07 Name." in shown
    assert "\x07" not in shown


def test_the_hint_is_the_card_that_the_bot_takes_for_you(typed):
    pod = live_pod()
    shown = typed(pod, "h", "a")
    assert re.search(r"would take: \d+ (.*?) \(", shown)[1] == WORLD.names[pod.pool[0]]


def test_the_hint_gives_its_reasons(typed):
    pod = live_pod()
    shown = typed(pod, "h")
    assert re.search(r"has a higher rating than .* \(card value \+", shown)


def test_pick_two_takes_two_cards_before_the_pack_is_passed(typed):
    world = hostile_world(PICK_TWO)
    pod = live_pod(world)
    first_pack = Counter(pod.pack)
    shown = typed(pod, "1 2", "3", "3", "f", world=world)
    assert Counter(pod.pool[:2]) <= first_pack
    assert re.findall(r"Pack 1, pick (\d).*take (\d)", shown) == [
        ("1", "2"),
        ("2", "2"),
        ("2", "1"),
        ("3", "2"),
    ]
    assert len(pod.pool) == 26


@pytest.mark.parametrize("shape", [DraftShape(), PICK_TWO, DraftShape(pack_size=5, pod_size=6, rounds=4)])
def test_the_finished_pod_is_the_draft_that_was_played(shape):
    world = hostile_world(shape)
    pod = live_pod(world)
    seen = []
    while not pod.is_over:
        seen.append(sorted(pod.pack))
        pod.take(seen[-1][-1])
    logged = pod.finished().drafts()
    assert logged.picks[0].tolist() == pod.pool
    assert [sorted(pack[pack >= 0]) for pack in logged.packs[0]] == seen
    opened_packs = world.boosters.open(1, np.random.default_rng(0))
    assert np.array_equal(np.sort(pod.finished().packs), np.sort(opened_packs))


def test_the_replay_shows_each_bots_picks_reasons_personality_colours_and_deck(home, browser):
    home.settings_file.write_text('[personalities."<i>gruul"]\nforces = "RG"\nrare_drafting = 2\n')
    out = home.root / "picks.csv"
    replay = home.root / "replay.html"
    options = ["--pods", 2, "--out", out, "--replay", replay, "--personality", "3=<i>gruul"]
    run_draftcal("simulate", "--set", "DEMO", *options, home=home.root)
    picks = [
        list(map(plain_cell, seat["card"])) for seat in pl.read_csv(out).filter(pod=1).partition_by("seat")
    ]
    story = ".seat:not([hidden])"

    with opened(browser, replay) as page:
        for seat, taken in enumerate(picks):
            page.locator("#seats button").nth(seat).click()
            assert page.locator(f"{story} .picks .card").all_text_contents() == taken
            assert sum(map(int, page.locator(f"{story} .deck .copies").all_text_contents())) == 40
        seat, hostile = next(
            (s, name) for s, taken in enumerate(picks) for name in taken if name in HOSTILE_NAMES
        )
        page.locator("#seats button").nth(seat).click()
        page.locator(f"{story} .picks a").nth(picks[seat].index(hostile)).click()
        page.locator("#pack .taken .card").hover()
        assert hostile in page.locator("#tip").inner_text()
        assert HOSTILE_TEXT in page.locator("#tip").inner_text()

    with opened(browser, replay, NARROW) as page:
        page.get_by_role("button", name="<i>gruul").click()
        page.get_by_label("Next pick").click()
        page.keyboard.press("ArrowRight")
        assert page.locator("#label").inner_text() == "Pack 1, pick 3"
        assert page.locator("#why").inner_text().startswith(f"It took {picks[2][2]}")
        assert "Heading for RG 100%" in page.locator("#why").inner_text()
        rows = table_rows(page, "#pack")
        chances = [0 if row[1] == "<1%" else figure(row[1]) for row in rows]
        odds = np.exp([figure(row[2]) for row in rows])
        assert chances == pytest.approx(100 * odds / odds.sum(), abs=1.5)
        assert len(rows) == 12
        for _, _, score, *terms in rows:
            assert sum(figure(term or "0") for term in terms) == pytest.approx(figure(score))
        explained = page.locator(".terms b").all_text_contents()
        assert set(page.locator("#pack th").all_text_contents()[3:]) <= set(explained)
        traits = page.locator(f"{story} .traits").inner_text()
        assert re.search(r"likes red\s+forces", traits)
        assert re.search(r"rare drafting\s+\+2.0", traits)
        red = page.locator(f"{story} polyline.R").bounding_box()["y"]
        blue = page.locator(f"{story} polyline.U").bounding_box()["y"]
        assert red < blue - 100


def test_a_pick_two_replay_keeps_its_place_in_its_address(home, browser):
    options = ["--pods", 1, "--seats", 4, "--cards-per-pick", 2, "--out", home.root / "picks.csv"]
    replay = home.root / "r.html"
    run_draftcal("simulate", "--set", "DEMO", *options, "--replay", replay, home=home.root)
    with opened(browser, replay) as page:
        page.locator("#seats button").nth(2).click()
        page.locator("#pack .card").nth(3).focus()
        for _ in range(15):
            page.keyboard.press("ArrowRight")
        assert page.evaluate("document.activeElement.matches('#pack .card')")
        assert page.url.endswith("#seat=3&pack=2&pick=1&card=2")
        words = page.locator("#why").inner_text()
        page.reload()
        assert page.locator("#why").inner_text() == words

        story = page.locator(".seat:visible")
        assert story.locator("svg text").all_text_contents()[:3] == ["P1p1", "P1p4", "P2p1"]
        assert story.locator(".settled").count() == (
            "did not settle" not in story.locator(".settling").inner_text()
        )
        story.locator("svg").click(position={"x": 1, "y": 50})
        assert page.locator("#label").inner_text() == "Pack 1, pick 1"
        page.get_by_label("Next pick").focus()
        page.keyboard.press("Enter")
        assert page.locator("#label").inner_text() == "Pack 1, pick 1, card 2"
        assert page.evaluate("document.activeElement.id") == "next"


def test_the_replay_serves_links_the_back_button_a_phone_and_the_keyboard(home, browser):
    replay = home.root / "r.html"
    options = ["--pods", "1", "--seats", "4", "--out", str(home.root / "picks.csv"), "--replay", str(replay)]
    CliRunner().invoke(app, ["simulate", "--set", "DEMO", "--home", str(home.root), *options])
    with opened(browser, replay, NARROW, has_touch=True) as page:
        label = page.locator("#label")
        page.get_by_label("Next pick").tap()
        page.keyboard.press("ArrowRight")
        assert accessibility_faults(page) == []
        page.go_back()
        expect(label).to_have_text("Pack 1, pick 2")
        page.go_back()
        expect(label).to_have_text("Pack 1, pick 1")

        page.goto(f"{replay.as_uri()}#deck-3")
        expect(page.locator("#deck-3")).to_be_in_viewport()
        page.reload()
        expect(page.locator("#deck-3")).to_be_in_viewport()

        fifth = page.locator(".seat:visible .picks .card").nth(4)
        fifth.tap()
        expect(page.locator("#tip")).to_contain_text(fifth.text_content())
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        assert page.url.endswith("#seat=3&pack=1&pick=6")
        assert page.locator(":is(a, button, input, [tabindex]):not([tabindex='-1']):visible").count() < 20
