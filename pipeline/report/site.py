"""A release's site: its bots, packs and pages as static files, which hold nothing about any drafter."""

import json
import shutil
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from pydantic_core import to_json

from pipeline.errors import describe
from pipeline.home import SITE, folder_name
from pipeline.ratings_file import read_boosters
from pipeline.report.boosters import boosters_document
from pipeline.report.draft_page import MODULE, draft_page
from pipeline.report.rendering import render
from pipeline.warehouse.database import Connection, query


@dataclass(frozen=True)
class SiteEntry:
    """What the site's first page says of one set."""

    set_code: str
    run_id: str
    day: date
    cohort: str
    credit: str
    has_report: bool
    fault: str = ""  # why it has no draft page

    @property
    def folder(self) -> str:
        return site_folder_name(self.set_code)


def write_site(release: Path, database: Connection) -> list[str]:
    """Add the site to a release that has its sets' folders. Give a sentence for each page that could not be drawn."""
    site = release / SITE
    site.mkdir()
    rows = database.execute(query("report/site_sets")).fetchall()
    entries = [_write_set(release, *row) for row in rows]
    shutil.copyfile(MODULE, site / MODULE.name)
    _write_json(site / "index.json", {"sets": [_index_entry(entry) for entry in entries]})
    (site / "index.html").write_text(render("site.html", entries=entries), encoding="utf-8")
    return [entry.fault for entry in entries if entry.fault]


def site_folder_name(set_code: str) -> str:
    """Name a set's folder on the site. It has no `%`, so that its path is also its address."""
    return folder_name(set_code).replace("~", "%7E").replace("%", "~")


def _write_set(release: Path, set_code: str, run_id: str, day: date, cohort: str) -> SiteEntry:
    published = release / folder_name(set_code)
    ratings = json.loads((published / "ratings.json").read_bytes())
    boosters = read_boosters(published / "boosters.npz")
    has_report = (published / "report.html").exists()
    entry = SiteEntry(set_code, run_id, day, cohort, ratings["credit"], has_report)

    folder = release / SITE / entry.folder
    folder.mkdir()
    shutil.copyfile(published / "ratings.json", folder / "ratings.json")
    if has_report:
        shutil.copyfile(published / "report.html", folder / "report.html")
    _write_json(folder / "boosters.json", boosters_document(ratings, boosters))
    try:
        page = draft_page(ratings, boosters, cohort)
    except Exception as error:  # a page that cannot be drawn holds back no set's ratings
        return replace(
            entry, fault=f"{set_code} has no draft page ({describe(error)}). Please report this as a bug."
        )
    (folder / "draft.html").write_text(page, encoding="utf-8")
    return entry


def _index_entry(entry: SiteEntry) -> dict[str, str]:
    return {
        "set_code": entry.set_code,
        "run_id": entry.run_id,
        "ratings": f"{entry.folder}/ratings.json",
        "boosters": f"{entry.folder}/boosters.json",
    }


def _write_json(path: Path, document: object) -> None:
    path.write_bytes(to_json(document))
