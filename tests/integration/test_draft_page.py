"""draft.html in a real browser, and its port of the replay's reasons beside Python's."""

import json
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

from pipeline.atomic import swap_link
from pipeline.bots import reasons
from pipeline.bots.difficulty import at_difficulty
from pipeline.bots.drafts import Boosters, DraftShape, Pods, passing_order
from pipeline.bots.personality import TRAITS
from pipeline.bots.scorer import PickState
from pipeline.exports.decklists import decklists
from pipeline.ratings_file import RatedSet, read_ratings
from pipeline.report.replay import COLUMNS, replay_page
from pipeline.report.story import Player
from tests.bots import busy_bot
from tests.integration.test_review_command import review
from tests.page_claims import Pick, check_deck, check_settling, script_value
from tests.pages import (
    HOSTILE_NAMES,
    NARROW,
    WIDE,
    accessibility_faults,
    chromium,
    home_with_bots,
    hostile_world,
)
from tests.sites import hosted, site_of
from tests.warehouses import Warehouse

pytestmark = pytest.mark.slow

WORLD = hostile_world(names=(*HOSTILE_NAMES, "<script>"))
PICK_TWO = DraftShape(pack_size=14, pod_size=4, cards_per_pick=2)
TAKE_THE_BEST = """count => {
  for (let turn = 0; turn < count; turn++) {
    document.getElementById("hint").click();
    const advice = document.querySelector("#advice p").textContent;
    const isBest = (face) => advice.startsWith(`The bot would take: ${face.querySelector("b").textContent} (`);
    [...document.querySelectorAll(".face")].find(isBest).click();
    document.getElementById("take").click();
  }
}"""


def release(folder, shape=WORLD.boosters.shape, run_id="first", seed=0):
    """The site of a bot in which every term does something. Each seed gives other ratings and packs."""
    bot = busy_bot()
    bot = bot.shifted(np.random.default_rng(seed).normal(0, 1, len(WORLD.cards)) * seed)
    rated = RatedSet("DEMO", run_id, "Invented data.", shape, WORLD.cards, {"skilled": bot})
    return site_of(folder, (rated, Boosters.by_rarity(WORLD.cards, shape, seed)))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return release(tmp_path_factory.mktemp("release"))


@contextmanager
def visitor(browser, address, width=WIDE, **options):
    """A page of a fresh browser. It must raise no error, ask nothing of another place, and run no card's name."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context(viewport={"width": width, "height": 800}, **options) as context:
        context.route(lambda url: not url.startswith(address), refuse)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        yield page
        assert page.evaluate("window.hacked") is None
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert faults == []


def offered(page):
    page.wait_for_selector(".face")
    return page.locator(".face .title b").all_text_contents()


def saved_picks(page, folder):
    with page.expect_download() as download:
        page.get_by_text("Save your picks").click()
    download.value.save_as(folder / download.value.suggested_filename)
    return folder / download.value.suggested_filename


def test_a_phone_drafts_from_a_static_host_and_ends_with_a_deck_a_replay_and_its_picks(
    browser, site, tmp_path
):
    phone = {"has_touch": True, "is_mobile": True, "permissions": ["clipboard-read", "clipboard-write"]}
    with hosted(site) as address, visitor(browser, address, NARROW, **phone) as page:
        page.goto(address)
        assert accessibility_faults(page) == []
        page.get_by_text("Draft against the bots").tap()
        expect(page.locator(".credit")).to_have_text("Invented data.")
        page.get_by_label("Hard").tap()
        page.get_by_label("Seed").fill("3")
        assert accessibility_faults(page) == []
        page.get_by_text("Start the draft").tap()
        first_pack = offered(page)
        expect(page.locator("#table")).to_have_text("7 hard bots, seed 3.")
        expect(page.locator("#advice")).to_be_empty()
        page.locator(".face").last.tap()
        expect(page.locator("#now")).to_have_text("Pack 1, pick 1")
        page.locator(".face").last.tap()
        expect(page.locator("#now")).to_have_text("Pack 1, pick 2")
        expect(page.locator("#now")).to_be_in_viewport()
        page.locator("#hint").tap()
        assert accessibility_faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= NARROW
        page.locator("#hint").tap()
        page.evaluate(TAKE_THE_BEST, 41)

        expect(page.locator("#counts")).to_contain_text("40 cards")
        moved = page.locator("#main .card").first.text_content()
        page.locator("#main button").first.tap()
        expect(page.locator("#counts")).to_contain_text("40 cards, with")
        page.get_by_label("Forest", exact=True).fill("30")
        page.get_by_text("Copy for Arena").tap()
        expect(page.locator("#done")).to_have_text("Copied.")
        text = page.evaluate("navigator.clipboard.readText()")
        deck, sideboard = text.split("\nSideboard\n")
        assert deck.startswith("Deck\n")
        assert "\n30 Forest\n" in deck
        assert f" {moved}\n" in sideboard
        page.reload()
        expect(page.locator("#arena")).to_have_value(text)

        page.get_by_text("See what the bots took").tap()
        expect(page.locator("#why")).to_contain_text("It took")
        expect(page.locator("#label")).to_be_in_viewport()
        assert accessibility_faults(page) == []
        saved = saved_picks(page, tmp_path)
    rows = [*map(json.loads, saved.read_text(encoding="utf-8").splitlines())]
    assert [(row["pack_number"], row["pick_number"]) for row in rows] == [
        (1 + t // 14, 1 + t % 14) for t in range(42)
    ]
    assert rows[0]["card"] == first_pack[-1]
    assert sorted(rows[0]["pack"]) == sorted(first_pack)

    home = home_with_bots(tmp_path / "home", WORLD)
    _, taken = review(home, saved)
    assert taken == [row["card"] for row in rows]
    warehouse = Warehouse(tmp_path / "warehouse")
    warehouse.ingest(saved)
    assert warehouse.rows("SELECT source, picks, pod_size, is_against_bots FROM drafts") == [
        ("table", 42, 8, True)
    ]


def test_a_card_s_name_and_text_stay_text(browser, tmp_path):
    hostile = [c for c, card in enumerate(WORLD.cards) if card.name in (*HOSTILE_NAMES, "<script>")]
    shape = DraftShape(pack_size=len(hostile), pod_size=2, rounds=1)
    rated = RatedSet(
        "<I>", "run", "</p><script>window.hacked=1</script>", shape, WORLD.cards, {"skilled": WORLD.skilled}
    )
    site = site_of(tmp_path, (rated, Boosters(shape, (np.array([hostile], np.int16),))))
    (path,) = site.glob("*/draft.html")
    with visitor(browser, path.as_uri()) as page:
        page.goto(f"{path.as_uri()}?seed=1&difficulty=easy")
        assert sorted(offered(page)) == sorted((*HOSTILE_NAMES, "<script>"))
        page.evaluate(TAKE_THE_BEST, shape.turns)
        expect(page.locator("#pack")).to_contain_text("<script>")
        expect(page.locator("#counts")).to_contain_text("40 cards")
        assert page.locator("img").count() == 0


def test_a_reload_or_a_new_release_loses_nothing_and_a_link_gives_the_same_packs(browser, site, tmp_path):
    current = tmp_path / "current"
    current.symlink_to(site)
    path = (current / "DEMO/draft.html").as_uri()
    with visitor(browser, path) as page, visitor(browser, path) as friend:
        page.goto(path)
        page.get_by_text("Start the draft").click()
        first_pack = offered(page)
        link = page.locator("#link").evaluate("link => link.href")
        friend.goto(link)
        assert offered(friend) == first_pack
        friend.evaluate(TAKE_THE_BEST, 20)
        page.evaluate(TAKE_THE_BEST, 10)

        swap_link(current, release(tmp_path / "second", run_id="second", seed=1))
        page.reload()
        expect(page.locator("#now")).to_have_text("Pack 1, pick 11")
        expect(page.locator("#cautions")).to_contain_text("keeps the bots that it began with")
        page.evaluate(TAKE_THE_BEST, 10)
        assert offered(page) == offered(friend)

        page.get_by_text("New draft").click()
        expect(page.locator("#earlier")).to_contain_text("20 cards taken")
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Delete").click()
        assert page.evaluate("localStorage.length") == 0
        page.goto(link)
        expect(page.locator("#cautions")).to_contain_text("your packs differ")


def test_a_second_tab_follows_the_first(browser, site):
    with hosted(site) as address, visitor(browser, address) as page:
        tab = page.context.new_page()
        for each in (page, tab):
            each.goto(f"{address}/DEMO/draft.html?seed=1&difficulty=normal")
        page.evaluate(TAKE_THE_BEST, 1)
        expect(tab.locator("#now")).to_have_text("Pack 1, pick 2")


def test_a_bad_seed_and_a_browser_with_no_storage_are_told_so(browser, site):
    path = (site / "DEMO/draft.html").as_uri()
    with visitor(browser, path) as page:
        page.add_init_script(
            "Object.defineProperty(window, 'localStorage', { get() { throw new Error('off'); } })"
        )
        page.goto(f"{path}?seed=<b>&difficulty=normal")
        expect(page.locator("#cautions")).to_contain_text("not a whole number")
        page.get_by_text("Start the draft").click()
        expect(page.locator("#cautions")).to_contain_text("a reload will lose")
        page.evaluate(TAKE_THE_BEST, 1)
        expect(page.locator("#now")).to_have_text("Pack 1, pick 2")


def finished_pod(page, rated, bot):
    """The page's draft, as Python holds a pod."""
    shape = rated.shape
    places = {card.name: place for place, card in enumerate(rated.cards)}
    seats = page.evaluate("game.pod.seats.map(({ pool, personality }) => ({ pool, personality }))")
    packs = np.zeros((1, shape.rounds, shape.pod_size, shape.pack_size), np.int16)
    for seat, openers in zip(seats, passing_order(shape), strict=True):
        positions = np.arange(shape.turns) % shape.cards_per_round
        packs[0, shape.pack_numbers - 1, openers, positions] = [places[name] for name in seat["pool"]]
    traits = [[seat["personality"].get(name, 0) for name in (*TRAITS, "taste_seed")] for seat in seats]
    return Pods(shape, packs, np.array([traits]) * [*bot.population.spread, 1])


def python_reasons(facts, turn, card, rival):
    """Python's reasons, from the terms that the page shows."""
    terms = {c: dict(zip(COLUMNS, np.divide(sizes, 100), strict=True)) for c, _, *sizes in turn["options"]}
    found = reasons.reasons(facts, card, rival, terms)
    return [[each.text, each.term.replace("_", " "), round(100 * each.lead)] for each in found]


def assert_same_turn(turn, expected):
    assert turn.keys() == expected.keys()
    for key in ("taken", "takenNext", "rival", "remark"):
        assert turn[key] == expected[key]
    assert dict(turn["plans"][:1]) == pytest.approx(dict(expected["plans"][:1]), abs=0.011)
    for (card, chance, *terms), (our_card, our_chance, *our_terms) in zip(
        turn["options"], expected["options"], strict=True
    ):
        assert card == our_card
        assert chance == pytest.approx(our_chance, abs=0.0011)
        assert np.abs(np.subtract(terms, our_terms)).max() <= 2  # hundredths, which can round either way


@pytest.mark.parametrize(
    ("shape", "difficulty"), [(DraftShape(), "normal"), (DraftShape(15, 6), "easy"), (PICK_TWO, "hard")]
)
def test_the_replay_of_a_browser_s_draft_is_the_one_that_python_gives(browser, tmp_path, shape, difficulty):
    path = release(tmp_path, shape) / "DEMO/draft.html"
    rated = read_ratings(path.with_name("ratings.json"))
    bots = [rated.bot(), *[at_difficulty(rated.bot(), difficulty)] * (shape.pod_size - 1)]
    with visitor(browser, path.as_uri()) as page:
        page.goto(f"{path.as_uri()}?seed=2&difficulty={difficulty}")
        page.evaluate(TAKE_THE_BEST, shape.turns)
        shown = json.loads(page.evaluate("JSON.stringify(draft)"))
        pod = finished_pod(page, rated, bots[1])
    decks = decklists(rated, pod.picks[0])
    players = [
        Player("", bot, deck, is_person=s == 0) for s, (bot, deck) in enumerate(zip(bots, decks, strict=True))
    ]
    ours = script_value(replay_page(rated, pod, players, "", ""))
    assert shown | {"seats": None} == ours | {"seats": None}

    said = Counter()
    for s, (seat, expected) in enumerate(zip(shown["seats"], ours["seats"], strict=True)):
        draft = pod.drafts()[s : s + 1]
        traits = pod.personalities[0, s]
        assert seat.keys() == expected.keys()
        assert seat["traits"] == (expected["traits"] if s else [])
        assert np.abs(np.subtract(seat["colors"], expected["colors"])).max() < 0.011
        label = check_deck(seat["deck"], rated.cards)
        assert sum(copies for _, entries in seat["deck"]["groups"] for copies, _ in entries) == 40
        check_settling(seat["settled"], label, Pick(rated.cards, bots[s], draft, 0, traits))
        packs = [[option[0] for option in turn["options"]] for turn in seat["turns"]]
        for t, turn in enumerate(seat["turns"]):
            assert_same_turn(turn, expected["turns"][t])
            if turn["rival"] is not None:
                state = PickState(packs[t], draft.picks[0, :t].tolist(), packs[:t], traits)
                facts = reasons.PickFacts(rated.cards, bots[s], shape, state)
                assert turn["forTaken"] == python_reasons(facts, turn, turn["taken"], turn["rival"])
                assert turn["forRival"] == python_reasons(facts, turn, turn["rival"], turn["taken"])
                said.update(term for _, term, _ in turn["forTaken"] + turn["forRival"])
    assert len(said) >= 10


def test_each_claim_says_what_python_s_says_of_every_two_cards_of_a_pack(browser, site):
    path = site / "DEMO/draft.html"
    rated = read_ratings(path.with_name("ratings.json"))
    every_claim = """() => {
      const isUseless = (name) => !cardNamed(name).isCreature && !cardNamed(name).isRemoval;
      while (!game.pod.is_over) game.pod.step(game.pod.pack(0).find(isUseless) ?? game.pod.pack(0)[0]);
      const { pool, seen } = game.pod.seats[0]; // whose pool lacks much
      const { personality } = game.pod.seats[1];
      return seen.map((pack, t) => {
        const seat = game.bot.seat({ pool: pool.slice(0, t), seen: seen.slice(0, t) });
        const facts = factsAt(game.bot, seat, pack, personality);
        const pairs = facts.pack.flatMap((card) => facts.pack.map((rival) => [card, rival]));
        const said = pairs.map((pair) => Object.values(CLAIMS).flat().map((claim) => claim(facts, ...pair) || null));
        return { pack: facts.pack.map((card) => card.place), said };
      });
    }"""
    with visitor(browser, path.as_uri()) as page:
        page.goto(f"{path.as_uri()}?seed=4&difficulty=normal")
        turns = json.loads(page.evaluate(f"JSON.stringify(({every_claim})())"))
        pod = finished_pod(page, rated, rated.bot())
    # The last claim is of a person whose tastes were learned, which the page never does.
    claims = [claim for each in reasons.CLAIMS.values() for claim in each][:-1]
    packs = [turn["pack"] for turn in turns]
    held = set()
    for t, turn in enumerate(turns):
        state = PickState(packs[t], pod.picks[0, 0, :t].tolist(), packs[:t], pod.personalities[0, 1])
        facts = reasons.PickFacts(rated.cards, rated.bot(), rated.shape, state)
        pairs = [(card, rival) for card in packs[t] for rival in packs[t]]
        for pair, said in zip(pairs, turn["said"], strict=True):
            assert said == [claim(facts, *pair) or None for claim in claims]
            held.update(claim for claim, text in zip(claims, said, strict=True) if text)
    assert held == set(claims)
