import json
import shutil
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import duckdb
import pytest
from markdown_it import MarkdownIt

from pipeline.credit import GENERATED
from pipeline.demo.files import write_logs
from pipeline.demo.world import invent_world
from pipeline.home import Home
from pipeline.report.data import CheckRow, read_report_data
from pipeline.report.page import write_report
from pipeline.report.summary import cautions, marked_checks, summary_markdown, verdict
from pipeline.warehouse.database import open_release_database
from tests.homes import add_logs, configure, rows, update
from tests.pages import (
    HOSTILE_NAMES,
    HOSTILE_TEXT,
    NARROW,
    NUDGED,
    SLEEPER,
    WIDE,
    chromium,
    figure,
    hostile_world,
    opened,
    table_rows,
)

pytestmark = pytest.mark.slow

WORLD = hostile_world()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def home(eventful_home):
    return eventful_home


@pytest.fixture
def report(home):
    return (home.published("DEMO") / "report.html").resolve()


def live_run(home):
    return home.runs / rows(home, "SELECT run_id FROM live_runs")[0][0]


def findings_of(home):
    with open_release_database(home.database) as release:
        return read_report_data(release, live_run(home))


def sections(page):
    return page.locator("section").evaluate_all("all => all.map(section => section.id)")


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_report_opens_with_its_verdict_and_has_every_part(home, report, browser, width):
    ((error, top1),) = rows(
        home, "SELECT apn_rmse, holdout_top1 FROM runs SEMI JOIN live_runs USING (run_id)"
    )
    with opened(browser, report, width) as page:
        assert f"{top1:.0%}" in page.locator("h1").inner_text()
        assert page.locator("header .headlines b").all_text_contents()[::2] == [f"{top1:.1%}", f"{error:.2f}"]
        assert sections(page) == [
            *("cards", "pairs", "apn", "convergence", "rarity", "checks", "exploits", "decks"),
            *("results", "blend", "overrides", "worst", "movers"),
        ]
        assert "ALSA is the average pick" in page.locator("#cards .terms").inner_text()
        assert page.locator("#checks h3").all_text_contents() == ["The skilled pod", "The field pod"]
        assert page.locator("#apn svg").count() == 3
        assert page.locator("#apn svg").first.bounding_box()["width"] > 300
        assert page.locator("footer").get_by_role("link", name="17Lands").is_visible()


def test_the_tables_show_what_the_database_holds(home, report, browser):
    published = rows(
        home,
        "SELECT card, pick_score, human_picks, human_apn, target_apn, bot_apn, apn_adjusted, alsa "
        "FROM ratings JOIN card_stats USING (set_code, card) WHERE pod_type = 'skilled' ORDER BY pick_score DESC",
    )
    gains = {
        (card, pair): gain
        for card, pair, gain in rows(home, "SELECT card, pair, gain FROM pair_values WHERE gain NOT NULL")
    }
    with opened(browser, report) as page:
        shown = table_rows(page, "#ratings")
        heat = table_rows(page, "#heat")
        pairs = page.locator("#heat th").all_text_contents()[2:]
        worst = [abs(figure(row[1])) for row in table_rows(page, "#worst")]
        thin = page.locator("#ratings .thin").all_text_contents()
    assert [row[0] for row in shown] == [row[0] for row in published]
    assert set(HOSTILE_NAMES) <= {row[0] for row in shown}
    assert thin == [card for card, _, picks, *_ in published if picks < 30] != []
    for row, (_, *figures) in zip(shown, published, strict=True):
        assert [figure(cell) for cell in (row[1], *row[3:9])] == pytest.approx(figures, abs=0.0051)
    cells = {(row[0], pair): cell for row in heat for pair, cell in zip(pairs, row[2:], strict=True)}
    assert {key: figure(cell) for key, cell in cells.items() if cell not in ("–", "only")} == pytest.approx(
        gains, abs=0.0051
    )
    assert worst == sorted(worst, reverse=True)


def test_a_card_is_plotted_where_the_axes_say(home, report, browser):
    place, card = next(
        (i, each) for i, each in enumerate(findings_of(home).cards) if each.card.name == NUDGED
    )
    with opened(browser, report) as page:
        chart = page.locator("#apn svg").nth(1)
        ticks = {
            axis: dict(
                chart.locator(labels).evaluate_all(
                    f"all => all.map(t => [t.textContent, +t.getAttribute('{axis}')])"
                )
            )
            for axis, labels in (("x", "text:not(.end)"), ("y", "text.end"))
        }
        dot = chart.locator(f"[data-card='{place}']")
        x, y = (float(dot.get_attribute(name)) for name in ("cx", "cy"))
    assert 2 + 8 * (x - ticks["x"]["2"]) / (ticks["x"]["10"] - ticks["x"]["2"]) == pytest.approx(
        card.human_apn, abs=0.05
    )
    assert 2 + 8 * (y - ticks["y"]["2"]) / (ticks["y"]["10"] - ticks["y"]["2"]) == pytest.approx(
        card.bot_apn, abs=0.25
    )


def test_the_table_sorts_filters_and_shows_card_text(report, browser):
    with opened(browser, report) as page:
        cards = page.locator("#cards")
        for is_descending in (False, True):
            cards.get_by_role("button", name="Human APN").click()
            apns = [figure(row[4]) for row in table_rows(page, "#ratings")]
            assert apns == sorted(apns, reverse=is_descending)
        cards.get_by_role("button", name="Rating").click()
        ratings = [figure(row[10]) for row in table_rows(page, "#ratings")]
        assert ratings == sorted(ratings, reverse=True)

        cards.get_by_role("searchbox").fill("lim-dul")
        assert [row[0] for row in table_rows(page, "#ratings")] == [HOSTILE_NAMES[-1]]
        cards.locator("tr:visible .card").hover()
        assert HOSTILE_NAMES[-1] in page.locator("#tip").inner_text()
        assert HOSTILE_TEXT in page.locator("#tip").inner_text()

        cards.get_by_role("searchbox").fill("")
        cards.get_by_label("Colour").select_option("Red")
        cards.get_by_label("Rarity").select_option("rare")
        red_rares = {card.name for card in WORLD.cards if (card.colors, card.rarity) == ("R", "rare")}
        assert {row[0] for row in table_rows(page, "#ratings")} == red_rares


def test_an_override_is_the_top_mover_and_is_said_to_be_outside_the_checks(report, browser):
    with opened(browser, report) as page:
        name, change, *_ = table_rows(page, "#movers")[0]
        assert name == NUDGED
        assert figure(change) == pytest.approx(3, abs=0.5)
        assert [row[:2] for row in table_rows(page, "#overrides")] == [[NUDGED, "+3.00"]]
        assert "after calibration" in page.locator("header").inner_text()


def test_a_pair_sorts_by_gain_or_into_its_pick_order(home, report, browser):
    with opened(browser, report) as page:
        page.locator("#heat").get_by_role("button", name="WU").click()
        by_gain = table_rows(page, "#heat")[0][0]
        page.get_by_label("Figure").select_option("score")
        by_score = [row[0] for row in table_rows(page, "#heat") if row[2] != "–"]
    assert [(by_gain,)] == rows(home, "SELECT arg_max(card, gain) FROM pair_values WHERE pair = 'WU'")
    assert by_score[:5] == [
        card for (card,) in rows(home, "SELECT card FROM pick_order('DEMO', 'WU') LIMIT 5")
    ]


def test_a_sorted_and_filtered_table_returns_to_its_top_shows_ranks_and_survives_back(report, browser):
    with opened(browser, report) as page:
        cards = page.locator("#cards")
        cards.locator(".scroll").evaluate("box => box.scrollTop = 900")
        cards.get_by_role("button", name="ALSA").click()
        assert cards.locator(".scroll").evaluate("box => box.scrollTop") == 0
        cards.get_by_label("Colour").select_option("Blue")
        before = table_rows(page, "#ratings")
        page.goto("about:blank")
        page.go_back()
        assert table_rows(page, "#ratings") == before
        assert cards.get_by_label("Colour").input_value() == "U"
        ranks = cards.locator("tbody tr:visible td:first-child").evaluate_all(
            "all => all.map(c => +c.dataset.rank)"
        )
        assert ranks == [*range(1, len(before) + 1)]


def test_a_card_s_errors_and_history_scroll_on_a_phone_held_sideways(home, report, browser):
    ((se,),) = rows(home, f"SELECT pick_score_se FROM pick_order('DEMO') WHERE card = '{SLEEPER}'")
    with opened(browser, report, 640, height=160, has_touch=True) as page:
        page.locator("#cards").get_by_role("searchbox").fill(SLEEPER)
        page.locator("#ratings tr:visible .card").focus()
        tip = page.locator("#tip")
        assert all(
            words in tip.inner_text() for words in (f"± {1.96 * se:.1f}", "run by run", "week by week")
        )
        tip.tap()
        page.keyboard.press("ArrowDown")
        tip.evaluate("tip => tip.scrollTop = 999")
        last = tip.locator("small").last.bounding_box()
        assert tip.evaluate("tip => tip.scrollTop") > 0
        assert last["y"] + last["height"] <= 160


def test_every_chart_gives_its_figures_to_a_tap_and_to_the_keyboard(report, browser):
    with opened(browser, report, NARROW, has_touch=True) as page:
        charts = page.locator("svg").all()
        tip = page.locator("#tip")
        assert len(charts) == 8
        for chart in charts:
            chart.tap(position={"x": 60, "y": 30})
            assert any(map(str.isdigit, tip.inner_text()))
            chart.press("Home")
            first = tip.inner_text()
            chart.press("ArrowRight")
            assert tip.is_visible()
            assert tip.inner_text() != first
            chart.press("Escape")
        page.locator(".shares [data-note]").first.focus()
        assert "humans" in tip.inner_text()


def test_images_come_only_when_asked_for_and_a_missing_one_leaves_the_text(report, browser):
    asked = []
    image = '<svg xmlns="http://www.w3.org/2000/svg" width="488" height="680"/>'

    def answer(route):
        asked.append(parse_qs(urlsplit(route.request.url).query)["exact"][0])
        route.fulfill(status=404) if len(asked) > 1 else route.fulfill(
            content_type="image/svg+xml", body=image
        )

    with browser.new_context(offline=True) as context:
        context.route("https://api.scryfall.com/cards/named?*", answer)
        page = context.new_page()
        page.goto(report.as_uri())
        page.get_by_label("Card images").check()
        names = page.locator("#ratings .card")
        for place in (0, 1, 2):  # passing over a card asks for nothing
            names.nth(place).focus()
        page.locator("#tip img").wait_for()
        with page.expect_response("**/named?*"):
            names.nth(3).focus()
        assert asked == names.all_text_contents()[2:4]
        assert page.locator("#tip img").count() == 0
        assert asked[1] in page.locator("#tip").inner_text()


def test_a_failed_gate_is_told_and_the_forward_figure_leads_once_it_is_forced(own_home, browser):
    configure(own_home, "max_rounds = 1\nwarm_start = false")
    add_logs(own_home, drafts=30, seed=1)
    for force, words in ((False, "was not published"), (True, "published with --force")):
        update(own_home, force=force)
        with opened(browser, (own_home.published("DEMO") / "report.html").resolve(), NARROW) as page:
            assert words in page.locator("header").inner_text()
            assert page.locator(".headlines .panel").first.inner_text().startswith("Forward") == force


def test_the_bots_decks_stand_beside_the_humans(home, report, browser):
    checks = {
        name: figures
        for name, *figures in rows(
            home,
            "SELECT name, human, bot FROM checks SEMI JOIN live_runs USING (run_id) WHERE pod_type = 'field'",
        )
    }
    with opened(browser, report) as page:
        panel = "#decks .panel:last-child"
        lines = {row[0]: [figure(cell) for cell in row[1:3]] for row in table_rows(page, panel)}
        bars = page.locator(f"{panel} .shares span").all_text_contents()
    assert lines["Creatures"] == pytest.approx(checks["deck_creatures"], abs=0.0051)
    assert lines["Colours, with splashes"] == pytest.approx(checks["deck_colors"], abs=0.0051)
    assert bars == ["≤1", "2", "3", "4", "5", "6+", *"WUBRG"]


def test_win_rates_and_what_the_blend_moved_and_cost_are_shown(home, report, browser):
    rates = dict(rows(home, "SELECT card, 100 * gih_wr FROM card_win_rates"))
    pairs = dict(rows(home, "SELECT pair, 100 * game_win_rate FROM pair_win_rates"))
    (cost,) = rows(home, "SELECT apn_rmse_before, apn_rmse_after FROM blend_costs")
    with opened(browser, report) as page:
        wins = table_rows(page, "#wins")
        moved = table_rows(page, "#blend")
        shown_pairs = {row[0]: figure(row[2]) for row in table_rows(page, "#pair-results")}
        supported = page.locator("#effects tr:has(mark) td:first-child").all_text_contents()
        error = page.locator("#blend .headlines .panel").first.inner_text()
    assert len(wins) > 100
    assert [figure(row[2]) for row in wins] == pytest.approx([rates[row[0]] for row in wins], abs=0.051)
    assert shown_pairs == pytest.approx(pairs, abs=0.051)
    assert len(supported) == len(rows(home, "FROM deck_quality WHERE is_supported")) > 0
    assert moved[0][0] == SLEEPER
    assert f"{cost[1]:.2f}" in error
    assert f"{cost[0]:.2f} as a pure mimic" in error


def test_generated_data_is_not_credited_to_17lands(home, tmp_path):
    write_report(replace(findings_of(home), credit=GENERATED), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "are all generated" in page
    assert "from 17Lands" not in page
    assert "17lands.com" not in page


def test_the_markdown_has_the_same_verdict_and_keeps_names_as_text(home):
    findings = findings_of(home)
    hostile = tuple(
        replace(each, earlier_rating=99.0) for each in findings.cards if each.card.name in HOSTILE_NAMES
    )
    tokens = (
        MarkdownIt("commonmark").enable("table").parse(summary_markdown(replace(findings, cards=hostile)))
    )
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert {verdict(findings), *HOSTILE_NAMES} <= {child.content for child in inline}
    assert "17Lands" in inline[-1].content


def test_running_out_of_rounds_is_never_called_calibrated(home):
    findings = findings_of(home)
    sentence = verdict(replace(findings, run=replace(findings.run, has_converged=False)))
    assert "did not converge" in sentence
    assert "is calibrated" not in sentence


def test_few_picks_and_missing_rules_text_are_cautioned(home):
    findings = findings_of(home)
    bare = [replace(each, human_picks=3, card=replace(each.card, oracle_text="")) for each in findings.cards]
    few, textless = (
        note for note in cautions(replace(findings, cards=bare)) if note not in cautions(findings)
    )
    assert "under 30 times" in few
    assert "Scryfall" in textless


def test_only_a_gap_beyond_sampling_error_is_marked(home, browser, tmp_path):
    checks = [
        ("skilled", "duplicates", 7.0, 7.15, 0.1),
        ("skilled", "rares_passed", 7.0, 7.25, 0.1),
        ("skilled", "alsa_rmse", None, 0.4, 0.1),
        ("skilled", "apn_rmse", None, 0.11, 0.1),
        ("skilled", "holdout_apn_rmse", 0.6, 0.62, 0.1),
    ]
    write_report(
        replace(findings_of(home), checks=[CheckRow(*row) for row in checks]), tmp_path / "report.html"
    )
    with opened(browser, tmp_path / "report.html") as page:
        assert page.locator("#checks td mark").all_text_contents() == ["+0.25", "0.40"]
        assert "They do not matter" in page.locator("#marked").inner_text()
    unlike = [
        CheckRow("field", "duplicates", 7.0, 5.0, 0.1),
        CheckRow("field", "rares_passed", 7.0, 7.25, 0.1),
    ]
    assert marked_checks(replace(findings_of(home), checks=unlike)).endswith(
        "notice these: Duplicates in a pool in the field pod (5.00, against 7.00)."
    )


@pytest.mark.parametrize(
    ("mtgo_logs", "says", "lacks"),
    [(0, "no drafts to learn from", {"apn", "convergence", "checks", "worst"}), (3, "too few", set())],
)
def test_a_day_one_set_and_a_thin_mtgo_set_say_what_they_rest_on(tmp_path, browser, mtgo_logs, says, lacks):
    home = Home(tmp_path)
    configure(home)
    write_logs(home.raw, invent_world(), skilled=0, crowd=0, mtgo=mtgo_logs)
    update(home)
    with opened(browser, (home.published("DEMO") / "report.html").resolve(), NARROW) as page:
        text = page.locator("body").inner_text()
        assert says in page.locator("h1").inner_text()
        assert not lacks & set(sections(page))
        assert len(table_rows(page, "#ratings")) == len(rows(home, "FROM cards"))
    assert not {"None", "nan", "NaN"} & set(text.replace(",", " ").split())
    assert "from 17Lands" not in text
    assert says in summary_markdown(findings_of(home))


def test_the_report_stands_without_rarity_decks_archetypes_or_the_runs_tables(home, browser, tmp_path):
    run = shutil.copytree(live_run(home), tmp_path / "run", ignore=shutil.ignore_patterns("*.parquet"))
    record = json.loads((run / "run.json").read_bytes())
    (run / "run.json").unlink()
    (run / "run.json").write_text(json.dumps({"run_id": record["run_id"]}))
    with duckdb.connect(shutil.copyfile(home.database, tmp_path / "draftcal.duckdb")) as release:
        release.execute("UPDATE run_ratings SET rarity_adjustment = NULL")
        release.execute("DELETE FROM checks WHERE name LIKE 'deck%'; DELETE FROM deck_quality")
        findings = read_report_data(release, run)
    write_report(findings, tmp_path / "report.html")
    with opened(browser, tmp_path / "report.html") as page:
        assert {"apn", "checks", "rarity", "decks"} & set(sections(page)) == {"apn", "checks"}
        assert {row[7] for row in table_rows(page, "#ratings")} == {"–"}
        assert "None" not in page.locator("body").inner_text()
    assert "Cards that fit worst" in summary_markdown(findings)
