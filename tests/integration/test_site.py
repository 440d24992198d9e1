"""The site of a release, and the manual's pod that follows it."""

import html
import json
import re
import subprocess
from dataclasses import replace
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

from pipeline.bots.drafts import Boosters, DraftShape
from pipeline.ratings_file import RatedSet
from pipeline.release.ledger import current_manifest
from pipeline.release.published import published_pods
from pipeline.report.boosters import boosters_document
from tests.bots import WORLD
from tests.homes import SET, configure, live_run, load, rows, status, update
from tests.javascript import ROOT, program, run
from tests.sites import hosted, listed_sets, site_of

pytestmark = pytest.mark.slow

FILES = {"index.html", "index.json", "draftcal.js"} | {
    f"DEMO/{name}" for name in ("ratings.json", "boosters.json", "report.html", "draft.html")
}
RATED = RatedSet(
    SET, "run", "Credit to <them>.", WORLD.boosters.shape, WORLD.cards, {"skilled": WORLD.skilled}
)
RATINGS = {"set_code": SET, "run_id": "run", "credit": "", "shape": {}, "cards": []}

# Starts a pod, waits for a line, starts another, and says which ratings each has.
TWO_PODS = """
import { once } from "node:events";
import { newPod } from "./pod.mjs";

const running = await newPod(1);
running.step();
console.log("started");
await once(process.stdin, "data");
const later = await newPod(1);
later.step();
const scores = [running, later].map((pod) => pod.seats[0].score([process.argv[4]])[0].score);
while (!running.is_over) running.step();
console.log(JSON.stringify(scores));
"""


def test_a_release_has_the_site_s_files_under_its_checksums(calibrated_home):
    site = calibrated_home.current / "site"
    assert {path.relative_to(site).as_posix() for path in site.rglob("*.*")} == FILES
    assert {f"site/{name}" for name in FILES} <= current_manifest(calibrated_home).checksums.keys()
    paths = {"ratings": "DEMO/ratings.json", "boosters": "DEMO/boosters.json"}
    assert listed_sets(site) == [{"set_code": SET, "run_id": live_run(calibrated_home), **paths}]


def test_the_first_page_gives_each_set_s_date_sample_and_credit(calibrated_home):
    page = html.unescape((calibrated_home.current / "site/index.html").read_text(encoding="utf-8"))
    ((day, cohort, credit),) = rows(
        calibrated_home, "SELECT finished_at::DATE::VARCHAR, cohort, credit FROM runs"
    )
    assert day in page
    assert cohort in page
    assert credit in page


def test_a_damaged_file_of_the_site_is_made_again(own_home):
    module = own_home.current / "site/draftcal.js"
    module.write_text("")
    assert load(own_home)
    assert module.read_bytes() == (ROOT / "pipeline/js/draftcal.js").read_bytes()


def test_a_draft_page_that_cannot_be_drawn_holds_back_no_ratings(own_home, monkeypatch):
    monkeypatch.setattr("pipeline.report.site.draft_page", lambda *_: 1 / 0)
    (own_home.current / "site/index.json").unlink()
    assert load(own_home)
    assert len(listed_sets(own_home.current / "site")) == 1
    assert "draft.html" not in (own_home.current / "site/index.html").read_text(encoding="utf-8")
    assert "DEMO has no draft page" in " ".join(status(own_home).problems)


def test_no_file_of_the_site_names_a_draft_an_account_or_a_log(eventful_home):
    text = "".join(path.read_text(encoding="utf-8") for path in (eventful_home.current / "site").rglob("*.*"))
    ids = {draft_id for (draft_id,) in rows(eventful_home, "SELECT draft_id FROM drafts")}
    files = {path.name for path in eventful_home.raw.rglob("*.*")}
    drafter = "Drafter0"  # of the generated MTGO logs
    assert len(ids) > 240
    assert [secret for secret in (*ids, *files, drafter, str(eventful_home.root)) if secret in text] == []


def test_boosters_json_has_the_calibration_s_packs_in_an_order_that_tells_nothing(calibrated_home):
    _, boosters = published_pods(calibrated_home, SET)
    document = json.loads((calibrated_home.current / "site/DEMO/boosters.json").read_bytes())
    assert document["packs"] == [sorted(map(sorted, boosters.by_round[0].tolist()))]
    assert document["rounds"] == [0, 0, 0]


def test_each_round_keeps_its_own_packs_and_a_long_list_is_sampled():
    many = np.repeat(np.arange(4, dtype=np.int16), 100)[:, None]
    document = boosters_document(RATINGS, Boosters(DraftShape(1), (many, many, many[:2])), most_packs=80)
    assert document["rounds"] == [0, 0, 1]
    assert np.bincount(np.ravel(document["packs"][0])).tolist() == [10] * 4
    assert document["packs"][1] == [[0], [0]]


def test_a_cube_that_is_too_small_to_deal_is_opened_from_packs():
    document = boosters_document(RATINGS, Boosters.of_cube(np.ones(50, np.int64), DraftShape()))
    assert document["cube"] is None
    assert document["rounds"] == [0, 0, 0]


def test_odd_set_codes_get_folders_of_their_own_whose_paths_are_their_addresses(tmp_path):
    codes = ["site", "SITE", "..", "../../X", "index.json", "MY CUBE", "MY~20CUBE", "MY%20CUBE", "<B>?#É"]
    packs = replace(WORLD.boosters, by_round=(WORLD.boosters.by_round[0][:5],) * 3)
    site = site_of(tmp_path / "release", *((replace(RATED, set_code=code), packs) for code in codes))
    assert [path.name for path in tmp_path.iterdir()] == ["release"]
    assert len([*site.iterdir()]) == len(codes) + 3
    page = (site / "index.html").read_text(encoding="utf-8")
    assert "<B>" not in page
    assert "Credit to &lt;them&gt;." in page
    with hosted(site) as address:
        for entry in listed_sets(site):
            with build_opener(ProxyHandler({})).open(f"{address}/{entry['ratings']}") as response:
                assert response.read() == (site / entry["ratings"]).read_bytes()
            assert json.loads((site / entry["boosters"]).read_bytes())["set_code"] == entry["set_code"]


def test_the_packed_package_runs_the_manual_s_pod_which_picks_up_a_new_release(own_home, tmp_path):
    folder = tmp_path / "platform"
    folder.mkdir()
    offline = ["--offline", "--no-audit", "--no-update-notifier", "--cache", tmp_path / "cache"]
    package = run("npm", "pack", ROOT, *offline, cwd=folder).strip()
    run("npm", "install", "--prefix", ".", package, *offline, cwd=folder)
    assert (folder / "node_modules/draftcal/pipeline/js/draftcal.d.ts").exists()
    manual = (ROOT / "docs/platforms.md").read_text(encoding="utf-8")
    assert package in manual
    (folder / "pod.mjs").write_text(re.search(r"```js\n(.*?)```", manual, re.DOTALL)[1])
    (folder / "two.mjs").write_text(TWO_PODS)

    card = WORLD.names[0]
    with hosted(own_home.current / "site") as address:
        command = [program("node"), folder / "two.mjs", address, SET, card]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        ) as node:
            assert node.stdout.readline().startswith(f"Bots of {live_run(own_home)}. Seat 1 took: ")
            assert node.stdout.readline() == "started\n"
            configure(own_home, rest=f'[sets.DEMO.cards]\n"{card}".nudge = 9')
            assert update(own_home).outcome == "published"
            running, later = json.loads(node.communicate("\n")[0])
    assert later > running + 5
