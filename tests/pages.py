"""A real browser, and sets whose card names try to be something other than text."""

import json
import os
import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from pipeline.demo.files import write_logs
from pipeline.demo.world import invent_world
from pipeline.home import Home
from pipeline.ratings_file import RatedSet, write_boosters, write_ratings
from pipeline.release.folders import BOOSTERS, RATINGS
from tests.games import Truth, add_games
from tests.homes import configure, update

HOSTILE_NAMES = (
    "</script><script>window.hacked=1</script>",
    '<img src=x onerror="window.hacked=1">',
    '=SUM(1,2) "quoted", O\'Brien',
    "[bold red]Markup[/] {{ 7*7 }} | *star* [link](x) &amp;",
    "Lim-Dûl's <!-- Vault",
)
HOSTILE_TEXT = "<b onmouseover=window.hacked=1>Flying</b> </script>"
NUDGED = HOSTILE_NAMES[1]
SLEEPER = "Brass Compass"
WIDE = 1280
NARROW = 360


def hostile_world(shape=None, names=HOSTILE_NAMES):
    """The demo's set, with its first common creatures renamed."""
    world = invent_world(shape=shape)
    unused = list(names)

    def renamed(card):
        if not unused or card.rarity != "common" or not card.power:
            return card
        name = unused.pop()
        return replace(card, name=name, full_name=name, oracle_text=HOSTILE_TEXT)

    return replace(world, cards=tuple(map(renamed, world.cards)))


def home_with_bots(folder, world, pods=("skilled", "field")):
    """A home that publishes the world's true bots, with no calibration."""
    home = Home(folder)
    published = home.published(world.set_code)
    published.mkdir(parents=True)
    bots = {pod: world.crowd if pod == "field" else world.skilled for pod in (*pods, "fitted")}
    write_ratings(
        published / RATINGS, RatedSet(world.set_code, "run", "", world.boosters.shape, world.cards, bots)
    )
    write_boosters(published / BOOSTERS, world.boosters)
    return home


def fill_eventful_home(home):
    """Two runs of the hostile set. The second has the field pod, games, a blend and an override."""
    world = hostile_world()
    configure(home)
    write_logs(home.raw, world, skilled=200, crowd=40, mtgo=2)
    update(home)
    add_games(home, Truth(card_values=1.0, in_hand={SLEEPER: 1.5}, liked={SLEEPER: 2}), 20, world)
    configure(home, rest=f"[sets.DEMO]\noptimise = 0.2\ncards.{json.dumps(NUDGED)}.nudge = 3")
    home.settings_file.write_text(home.settings_file.read_text().replace("field_pod = false", ""))
    update(home, force=True)
    return home


@contextmanager
def chromium():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("There is no chromium on PATH, so the pages cannot be tested in a browser")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking", "--disable-component-update"]
        with playwright.chromium.launch(executable_path=found, args=arguments) as browser:
            yield browser


@contextmanager
def opened(browser, path, width=WIDE, height=900, **options):
    """The page, offline. It must raise no error, fetch nothing, run no card's name and fit its window."""
    faults = []
    with browser.new_context(viewport={"width": width, "height": height}, offline=True, **options) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url)
        )
        page.goto(path.as_uri())
        yield page
        assert page.evaluate("window.hacked") is None
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert faults == []


def accessibility_faults(page):
    """The serious and critical faults that axe-core finds in the page as it stands, a line for each element."""
    violations = Axe().run(page).response["violations"]
    return [
        f"{violation['id']}: {node['html'][:200]}: {node['failureSummary']}"
        for violation in violations
        for node in violation["nodes"]
        if node["impact"] in ("serious", "critical")
    ]


def table_rows(page, selector):
    """The text of each cell of the rows that are shown."""
    return page.locator(f"{selector} tbody tr:not([hidden])").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    )


def figure(text):
    return float(text.replace("−", "-").replace(",", "").rstrip("%"))
