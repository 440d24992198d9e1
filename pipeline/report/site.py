"""A release's site: its bots, packs and pages as static files, which hold nothing about any drafter."""

import json
import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pipeline.bots.drafts import Boosters
from pipeline.errors import DraftcalError
from pipeline.home import folder_name
from pipeline.ratings_file import RatedSet, read_boosters, read_ratings
from pipeline.report.boosters import boosters_document
from pipeline.report.draft_page import MODULE, draft_page
from pipeline.report.rendering import render
from pipeline.warehouse.database import Connection, query

SITE = "site"


@dataclass(frozen=True)
class SiteEntry:
    """What the site's first page says of one set."""

    set_code: str
    run_id: str
    day: date
    cohort: str
    credit: str
    has_report: bool

    @property
    def folder(self) -> str:
        return site_folder_name(self.set_code)


def write_site(release: Path, database: Connection) -> list[str]:
    """Add the site to a release that has its sets' folders. Give a sentence for each set that had to be left out."""
    site = release / SITE
    site.mkdir()
    entries = []
    faults = []
    for set_code, run_id, day, cohort in database.execute(query("report/site_sets")).fetchall():
        published = release / folder_name(set_code)
        try:
            rated = read_ratings(published / "ratings.json")
            boosters = read_boosters(published / "boosters.npz")
        except DraftcalError as error:
            faults.append(f"{set_code} is not on the site: {error}")
            continue
        has_report = (published / "report.html").exists()
        entry = SiteEntry(set_code, run_id, day, cohort, rated.credit, has_report)
        _write_set(site / entry.folder, published, entry, rated, boosters)
        entries.append(entry)
    shutil.copyfile(MODULE, site / MODULE.name)
    _write_json(site / "index.json", {"sets": [_index_entry(entry) for entry in entries]})
    (site / "index.html").write_text(render("site.html", entries=entries), encoding="utf-8")
    return faults


def site_folder_name(set_code: str) -> str:
    """Name a set's folder on the site. It has no `%`, so that its path is also its address."""
    return folder_name(set_code).replace("~", "%7E").replace("%", "~")


def _write_set(folder: Path, published: Path, entry: SiteEntry, rated: RatedSet, boosters: Boosters) -> None:
    folder.mkdir()
    shutil.copyfile(published / "ratings.json", folder / "ratings.json")
    if entry.has_report:
        shutil.copyfile(published / "report.html", folder / "report.html")
    _write_json(folder / "boosters.json", boosters_document(rated, boosters))
    page = draft_page(rated, json.loads((published / "ratings.json").read_bytes()), boosters, entry.cohort)
    (folder / "draft.html").write_text(page, encoding="utf-8")


def _index_entry(entry: SiteEntry) -> dict[str, str]:
    return {
        "set_code": entry.set_code,
        "run_id": entry.run_id,
        "ratings": f"{entry.folder}/ratings.json",
        "boosters": f"{entry.folder}/boosters.json",
    }


def _write_json(path: Path, document: object) -> None:
    path.write_text(json.dumps(document, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
