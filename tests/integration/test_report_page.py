import json
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import duckdb
import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt

from pipeline.bots.drafts import Boosters, DraftShape
from pipeline.cards.card import PAIRS
from pipeline.credit import CARD_TABLE, DATASETS, GENERATED
from pipeline.demo.files import write_cards, write_logs
from pipeline.demo.world import invent_world
from pipeline.home import Home
from pipeline.report.data import CheckRow, read_report_data
from pipeline.report.page import write_report
from pipeline.report.summary import summarise, summary_markdown
from pipeline.warehouse.database import open_release_database
from tests.card_tables import table_of, write_table
from tests.conftest import run_draftcal
from tests.homes import add_logs, configure, load, rows, update
from tests.pages import (
    HOSTILE_NAMES,
    HOSTILE_TEXT,
    NARROW,
    NUDGED,
    SLEEPER,
    WIDE,
    accessibility_faults,
    chromium,
    figure,
    hostile_world,
    opened,
    table_rows,
)

pytestmark = pytest.mark.slow

WORLD = hostile_world()
TAKEN_BACK = "rest on drafts that were taken back"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def home(eventful_home):
    return eventful_home


@pytest.fixture
def report(home):
    return report_of(home)


def live_run(home):
    return home.runs / rows(home, "SELECT run_id FROM live_runs")[0][0]


def findings_of(home):
    with open_release_database(home.database) as release:
        return read_report_data(release, live_run(home))


def edited_findings(home, folder, sql, run=None):
    """The findings from a copy of the release that `sql` has changed."""
    with duckdb.connect(shutil.copyfile(home.database, folder / "draftcal.duckdb")) as release:
        release.execute(sql)
        return read_report_data(release, run or live_run(home))


def report_of(home, set_code="DEMO"):
    return (home.published(set_code) / "report.html").resolve()


def listed(page, table):
    """The rows that a list of cards shows, each as its cells' text by heading."""
    headings = page.locator(f"{table} th").all_text_contents()
    return [dict(zip(headings, row, strict=True)) for row in table_rows(page, table)]


def column(page, table, heading):
    """The figures under a heading, without their errors."""
    return [figure(row[heading].split()[0]) for row in listed(page, table)]


def ranks(page, table):
    cells = page.locator(f"{table} tbody tr:not([hidden]) td:first-child")
    return cells.evaluate_all("all => all.map(cell => +cell.dataset.rank)")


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
            *("cards", "pairs", "gains", "apn", "convergence", "rarity", "checks", "exploits", "decks"),
            *("results", "blend", "overrides", "worst", "movers"),
        ]
        assert "ALSA is the average pick" in page.locator("#cards .terms").inner_text()
        assert page.locator("#checks h3").all_text_contents() == ["The skilled pod", "The field pod"]
        assert page.locator("#apn svg").count() == 3
        assert page.locator("#apn svg").first.bounding_box()["width"] > 300
        assert page.locator("h1 + #credit").get_by_role("link", name="CC BY 4.0").is_visible()


def test_axe_finds_no_serious_fault_on_a_dark_phone_with_a_card_open(report, browser):
    with opened(browser, report, NARROW, color_scheme="dark", has_touch=True) as page:
        for colors in page.get_by_label("Colour").all():  # fewer rows take less time
            colors.select_option("Red")
        page.locator("#ratings .card:visible").first.tap()
        assert accessibility_faults(page) == []


def test_the_summary_counts_the_marks_that_the_page_has(home, report, browser):
    with opened(browser, report) as page:
        marks = page.locator("mark").count()
        counts = page.locator("#marked").inner_text()
    assert marks > 0
    assert f"explains: {marks} of " in counts
    assert counts.removesuffix(" See the checks.") in summary_markdown(findings_of(home))


def test_the_tables_show_what_the_database_holds(home, report, browser):
    stored = {
        "Pick score": "pick_score",
        "Times picked": "human_picks",
        "Human APN": "human_apn",
        "Target APN": "target_apn",
        "Bot APN": "bot_apn",
        "Adjusted APN": "apn_adjusted",
        "ALSA": "human_alsa",
    }
    source = (
        "ratings JOIN card_stats USING (set_code, card) WHERE pod_type = 'skilled' ORDER BY pick_score DESC"
    )
    picks = dict(rows(home, f"SELECT card, human_picks FROM {source}"))
    with opened(browser, report) as page:
        for heading, name in stored.items():
            expected = [value for (value,) in rows(home, f"SELECT {name} FROM {source}")]
            assert column(page, "#ratings", heading) == pytest.approx(expected, abs=0.0051), heading
        names = [row["Card"] for row in listed(page, "#ratings")]
        worst = [abs(gap) for gap in column(page, "#worst", "Gap")]
        thin = page.locator("#ratings .thin").all_text_contents()
    assert names == list(picks)
    assert set(HOSTILE_NAMES) <= set(names)
    assert thin != []
    assert thin == [card for card in picks if picks[card] < 30]
    assert worst == sorted(worst, reverse=True)


def test_a_gain_is_shown_only_where_the_pair_s_drafters_took_the_card(home, report, browser):
    stored = rows(home, "SELECT card, pair, gain FROM pair_values WHERE gain NOT NULL AND times_picked > 0")
    with opened(browser, report) as page:
        heat = listed(page, "#heat")
    cells = {(row["Card"], pair): row[pair] for row in heat for pair in PAIRS}
    shown = {key: figure(text) for key, text in cells.items() if text not in ("–", "only", "?")}
    assert "?" in cells.values()
    assert shown == pytest.approx({(card, pair): gain for card, pair, gain in stored}, abs=0.0051)


def test_an_open_card_has_the_figures_and_errors_of_its_row(home, report, browser):
    ((human_se, bot_se),) = rows(
        home,
        f"SELECT human_apn_se, bot_apn_se FROM ratings WHERE pod_type = 'skilled' AND card = '{SLEEPER}'",
    )
    with opened(browser, report) as page:
        page.locator("#cards").get_by_role("searchbox").fill(SLEEPER)
        (row,) = listed(page, "#ratings")
        page.locator("#ratings .card:visible").focus()
        lines = page.locator("#tip small").all_text_contents()
    assert row["Human APN"].endswith(f"±{1.96 * human_se:.2f}")
    assert row["Bot APN"].endswith(f"±{1.96 * bot_se:.2f}")
    for heading in row.keys() - {"Card", "Rarity", "Rests on"}:
        assert f"{heading} {row[heading]}" in lines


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
        x = float(dot.get_attribute("cx"))
        y = float(dot.get_attribute("cy"))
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
            apns = column(page, "#ratings", "Human APN")
            assert apns == sorted(apns, reverse=is_descending)
        cards.get_by_role("button", name="Rating").click()
        ratings = column(page, "#ratings", "Rating")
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


def test_a_pair_s_order_has_the_cards_that_it_can_cast_with_their_sample_and_errors(home, report, browser):
    order = rows(home, "SELECT card, pick_score_se, times_picked FROM pick_order('DEMO', 'WU')")
    with opened(browser, report) as page:
        page.get_by_label("Pair", exact=True).select_option("WU")
        shown = listed(page, "#pair-order")
        assert ranks(page, "#pair-order") == [*range(1, len(order) + 1)]
        sample = page.locator("p[data-pair]:visible").inner_text()
        page.locator("#heat").get_by_role("button", name="WU").click()
        by_gain = [row["Card"] for row in listed(page, "#heat")]
    assert f"{sum(picks for *_, picks in order):,} picks among its {len(order)} cards" in sample
    for row, (card, se, picks) in zip(shown, order, strict=True):
        assert row["Card"] == card
        assert f"±{1.96 * se:.2f}" in row["Score in the pair"]
        assert figure(row["Picks in the pair"]) == picks
    assert set(by_gain) == {card for card, *_ in order}
    best = rows(home, "SELECT arg_max(card, gain) FROM pair_values WHERE pair = 'WU' AND times_picked > 0")
    assert [(by_gain[0],)] == best


def test_a_card_keeps_its_rank_in_the_set_whatever_the_search_or_the_sort(home, report, browser):
    ((rank,),) = rows(home, f"SELECT rank FROM pick_order('DEMO') WHERE card = '{SLEEPER}'")
    with opened(browser, report) as page:
        page.locator("#cards").get_by_role("button", name="ALSA").click()
        page.locator("#cards").get_by_role("searchbox").fill(SLEEPER)
        assert rank != 1
        assert ranks(page, "#ratings") == [rank]


def test_a_table_s_view_can_be_linked_to_and_back_undoes_each_change(report, browser):
    with opened(browser, report) as page:
        cards = page.locator("#cards")
        first = table_rows(page, "#ratings")
        cards.locator(".scroll").evaluate("box => box.scrollTop = 900")
        cards.get_by_role("button", name="ALSA").click()
        assert cards.locator(".scroll").evaluate("box => box.scrollTop") == 0
        by_alsa = table_rows(page, "#ratings")
        cards.get_by_role("searchbox").press_sequentially("brass")
        searched = table_rows(page, "#ratings")
        link = page.url

        page.go_back()
        assert by_alsa != searched
        assert table_rows(page, "#ratings") == by_alsa
        assert cards.get_by_role("searchbox").input_value() == ""
        page.go_back()
        assert first != by_alsa
        assert table_rows(page, "#ratings") == first

        page.goto("about:blank")
        page.goto(link)
        assert table_rows(page, "#ratings") == searched
        assert cards.bounding_box()["y"] < 50


def test_a_table_is_one_stop_for_the_keyboard_and_the_arrows_move_within_it(report, browser):
    with opened(browser, report) as page:
        names = page.locator("#ratings .card").all_text_contents()
        page.locator("#cards").get_by_label("Rarity").focus()
        for key in ("Tab", "ArrowDown", "ArrowDown"):
            page.keyboard.press(key)
        assert page.locator(":focus").inner_text() == names[1]
        assert names[1] in page.locator("#tip").inner_text()
        page.keyboard.press("Tab")
        assert page.locator(":focus").get_attribute("name") == "pair"

        page.locator("#cards").get_by_role("searchbox").fill(names[-1])  # which hides the stop
        assert page.locator("#ratings [tabindex='0']:visible").count() == 1
        assert page.locator("[tabindex='0']").count() < 40


def test_a_card_that_is_opened_on_a_phone_closes_by_its_button_or_a_scroll(report, browser):
    with opened(browser, report, NARROW, height=400, has_touch=True) as page:  # the tip covers the name
        name = page.locator("#ratings .card").first
        tip = page.locator("#tip")
        name.evaluate("name => name.scrollIntoView({ block: 'center' })")
        name.tap()
        tip.get_by_role("button", name="Close").tap()
        assert tip.is_hidden()
        name.tap()
        assert tip.is_visible()
        page.evaluate("scrollBy(0, 30)")
        tip.wait_for(state="hidden")


def test_a_card_s_errors_and_history_scroll_on_a_phone_held_sideways(home, report, browser):
    ((se,),) = rows(home, f"SELECT pick_score_se FROM pick_order('DEMO') WHERE card = '{SLEEPER}'")
    with opened(browser, report, 640, height=160, has_touch=True) as page:
        page.locator("#cards").get_by_role("searchbox").fill(SLEEPER)
        page.locator("#ratings tr:visible .card").focus()
        tip = page.locator("#tip")
        assert all(words in tip.inner_text() for words in (f"±{1.96 * se:.2f}", "run by run", "week by week"))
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
        if len(asked) > 1:
            route.fulfill(status=404)
        else:
            route.fulfill(content_type="image/svg+xml", body=image)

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
        with opened(browser, report_of(own_home), NARROW) as page:
            assert f"{words}. The gates that it failed: converged" in page.locator("header").inner_text()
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
        supported = page.locator("#effects tr:has(b) td:first-child").all_text_contents()
        error = page.locator("#blend .headlines .panel").first.inner_text()
    assert len(wins) > 100
    assert [figure(row[2].split()[0]) for row in wins] == pytest.approx(
        [rates[row[0]] for row in wins], abs=0.051
    )
    assert shown_pairs == pytest.approx(pairs, abs=0.051)
    assert len(supported) > 0
    assert len(supported) == len(rows(home, "FROM deck_quality WHERE is_supported"))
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
    assert {summarise(findings).verdict, findings.credit, *HOSTILE_NAMES} <= {
        child.content for child in inline
    }


def test_running_out_of_rounds_is_never_called_calibrated(home):
    findings = findings_of(home)
    sentence = summarise(replace(findings, run=replace(findings.run, has_converged=False))).verdict
    assert "did not converge" in sentence
    assert "is calibrated" not in sentence


def test_few_picks_and_missing_rules_text_are_cautioned(home):
    findings = findings_of(home)
    bare = [replace(each, human_picks=3, card=replace(each.card, oracle_text="")) for each in findings.cards]
    usual = summarise(findings).cautions
    few, textless = (note for note in summarise(replace(findings, cards=bare)).cautions if note not in usual)
    assert "under 30 times" in few
    assert "Scryfall" in textless


def test_only_a_gap_beyond_sampling_error_is_marked(home, browser, tmp_path):
    checks = [
        ("skilled", "duplicates", 7.0, 7.15, 0.1),
        ("skilled", "rares_passed", 7.0, 7.25, 0.1),
        ("skilled", "alsa_rmse", None, 0.4, 0.1),
        ("skilled", "apn_rmse", None, 0.11, 0.1),
        ("skilled", "holdout_apn_rmse", 0.6, 0.62, 0.1),
        ("skilled", "wheel_rate_rmse", None, 0.9, None),
        ("field", "policy_force_WU", 2.0, 2.3, 0.1),
        ("field", "policy_force_UB", 2.0, 1.7, 0.1),
    ]
    write_report(
        replace(findings_of(home), checks=[CheckRow(*row) for row in checks]), tmp_path / "report.html"
    )
    with opened(browser, tmp_path / "report.html") as page:
        assert page.locator("mark").all_text_contents() == ["+0.25", "0.40", "+0.30"]
        counts = page.locator("#marked").inner_text()
    assert "3 of 7 (2 in the skilled pod, and 1 in the field pod)" in counts
    assert "sampling error is unknown: 1." in counts


def test_a_check_that_a_player_could_notice_is_in_the_verdict_and_the_cautions(home):
    checks = [
        CheckRow("field", "duplicates", 7.0, 5.0, 0.1),
        CheckRow("field", "rares_passed", 7.0, 7.25, 0.1),
    ]
    summary = summarise(replace(findings_of(home), checks=checks))
    assert summary.verdict.endswith("noticeably off in 1 check.")
    assert summary.cautions[-1].endswith("Duplicates in a pool: 5.00, against the humans' 7.00.")


def test_unload_publishes_a_report_that_says_how_many_drafts_were_taken_back(own_home):
    assert TAKEN_BACK not in report_of(own_home).read_text(encoding="utf-8")
    run_draftcal("unload", *own_home.raw.glob("*.csv.gz"), home=own_home.root)
    page = report_of(own_home).read_text(encoding="utf-8")
    assert TAKEN_BACK in page
    assert "200 drafts, and 200 of them have since been" in page


def test_a_screened_draft_is_told_of_although_it_is_in_neither_hold_out_nor_sample(calibrated_home, tmp_path):
    run = shutil.copytree(live_run(calibrated_home), tmp_path / "run")
    sample = pl.read_parquet(run / "sample.parquet")
    sample[1:].write_parquet(run / "sample.parquet")
    screen = f"INSERT INTO screened_drafts (draft_id, is_kept) VALUES ('{sample['draft_id'][0]}', false)"
    caution = summarise(edited_findings(calibrated_home, tmp_path, screen, run)).cautions[0]
    assert "200 drafts, and 1 of them has since been" in caution


@pytest.fixture(scope="module")
def early_home(tmp_path_factory):
    """A home of the first release, published again. Its run lists only its held-out drafts, and pins a card."""
    folder = tmp_path_factory.mktemp("early")
    with tarfile.open(Path(__file__).parents[1] / "released" / "e61e17d.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    home = Home(folder / "home")
    load(home)
    return home


def test_an_early_run_s_report_leaves_out_what_that_release_did_not_measure(early_home, browser):
    with opened(browser, report_of(early_home), NARROW) as page:
        assert "Pick score" not in listed(page, "#ratings")[0]
        assert "rank by Bot APN" in page.locator("#cards").inner_text()
        header = page.locator("header").inner_text()
    assert "Not checked: exploits" in header
    assert TAKEN_BACK not in header


@pytest.mark.parametrize(
    ("sql", "says"),
    [
        ("DELETE FROM drafts WHERE source = 'mtgo'", "at least 2 of them"),
        ("UPDATE source_files SET status = 'unloaded'", f"may {TAKEN_BACK}"),
    ],
)
def test_a_run_that_does_not_list_its_drafts_says_what_can_be_told(early_home, tmp_path, sql, says):
    assert says in summarise(edited_findings(early_home, tmp_path, sql)).cautions[0]


def test_a_run_that_kept_no_credit_is_credited_by_its_sources(calibrated_home, tmp_path):
    of_logs = "UPDATE runs SET credit = NULL"
    of_table = f"{of_logs}, sources = '', has_card_table = true; DELETE FROM drafts"
    assert edited_findings(calibrated_home, tmp_path, of_logs).credit.startswith(DATASETS)
    credit = edited_findings(calibrated_home, tmp_path, of_table).credit
    assert CARD_TABLE in credit
    assert "CC BY" not in credit


@pytest.mark.parametrize(
    ("shape", "is_cube", "says"),
    [
        (DraftShape(), False, "packs of 14 cards, and takes 1 card"),
        (DraftShape(14, 4, cards_per_pick=2), False, "takes 2 cards"),
        (DraftShape(15), True, "from the cube"),
    ],
    ids=["set", "pick-two", "cube"],
)
def test_a_card_table_s_report_shows_the_table_and_nothing_that_needs_logs(
    tmp_path, browser, shape, is_cube, says
):
    world = invent_world(shape=shape)
    table = table_of(world, Boosters.flat(world.cards, shape) if is_cube else None, pods=300)
    home = Home(tmp_path)
    configure(home, rest=f'[sets.DEMO]\ncards."{SLEEPER}".pin = 1')
    home.raw.mkdir(parents=True)
    write_cards(home.raw / "cards.json", world.cards)
    update(home, priors=[write_table(tmp_path / "table.csv", world, table)])
    with opened(browser, report_of(home)) as page:
        header = page.locator("header").inner_text()
        cards = {row["Card"]: row for row in listed(page, "#ratings")}
        assert list(listed(page, "#pair-order")[0]) == ["Card", "Score in the pair"]
        assert "nothing has checked it" in page.locator("p[data-pair]:visible").inner_text()
        assert not {"gains", "rarity", "exploits", "decks"} & set(sections(page))
        assert " 0 drafts" not in page.locator("body").inner_text()
    assert says in header
    assert CARD_TABLE in header
    assert "Not checked: picks in held-out drafts; colour pairs and whole drafts; decks; exploits" in header
    pinned = cards.pop(SLEEPER)
    assert pinned["Rating"] == "1.00"
    assert "±" not in pinned["Pick score"]
    assert "Times picked" not in pinned
    assert figure(pinned["ALSA"]) == pytest.approx(table.alsa[world.names.index(SLEEPER)], abs=0.0051)
    assert all(row["Rating"].endswith("assumed") for row in cards.values())


def test_a_review_s_report_shows_no_figure_of_humans(tmp_path, browser):
    world = invent_world()
    home = Home(tmp_path)
    configure(home)
    home.raw.mkdir(parents=True)
    write_cards(home.raw / "cards.json", world.cards)
    grades = np.interp(world.skilled.ratings.rating, (-3, 5), (0, 5)).round(1)
    pl.DataFrame({"Name": world.names, "Rating": grades}).write_csv(tmp_path / "review.csv")
    update(home, priors=[tmp_path / "review.csv"])
    with opened(browser, report_of(home)) as page:
        assert "rest on reviewers' grades" in page.locator("h1").inner_text()
        assert list(listed(page, "#ratings")[0]) == [
            "Card",
            "Pick score",
            "Bot APN",
            "Rating",
            "Rarity",
            "Rests on",
        ]
        assert sections(page) == ["cards", "pairs", "movers"]
        assert "pick numbers" in page.locator("#unchecked").inner_text()
        page.locator("#cards").get_by_label("Colour").select_option("Red")
        assert accessibility_faults(page) == []


@pytest.mark.parametrize(
    ("mtgo_logs", "says", "lacks"),
    [(0, "no drafts to learn from", {"apn", "convergence", "checks", "worst"}), (3, "too few", set())],
)
def test_a_day_one_set_and_a_thin_mtgo_set_say_what_they_rest_on(tmp_path, browser, mtgo_logs, says, lacks):
    home = Home(tmp_path)
    configure(home)
    write_logs(home.raw, invent_world(), skilled=0, crowd=0, mtgo=mtgo_logs)
    update(home)
    with opened(browser, report_of(home), NARROW) as page:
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
    sql = """
        UPDATE run_ratings SET rarity_adjustment = NULL;
        DELETE FROM checks WHERE name LIKE 'deck%';
        DELETE FROM deck_quality
    """
    findings = edited_findings(home, tmp_path, sql, run)
    write_report(findings, tmp_path / "report.html")
    with opened(browser, tmp_path / "report.html") as page:
        assert {"apn", "checks", "rarity", "decks"} & set(sections(page)) == {"apn", "checks"}
        assert "Adjusted APN" not in listed(page, "#ratings")[0]
        assert "None" not in page.locator("body").inner_text()
    assert "Cards that fit worst" in summary_markdown(findings)
