"""A release's site: its bots, packs and pages as static files, which hold nothing about any drafter."""

import json
import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.bots.drafts import Boosters, Cards
from pipeline.errors import DraftcalError
from pipeline.home import folder_name
from pipeline.ratings_file import RatedSet, read_boosters, read_ratings
from pipeline.report.rendering import render
from pipeline.warehouse.database import Connection, query

SITE = "site"
MODULE = Path(__file__).parents[1] / "js" / "draftcal.js"
BOOSTERS_FORMAT_VERSION = 1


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


def boosters_document(rated: RatedSet, boosters: Boosters, most_packs: int | None = None) -> dict[str, Any]:
    """Give boosters.json. With `most_packs`, each list of packs is an even sample of at most that many."""
    is_dealt = boosters.is_cube and len(boosters.cube) >= boosters.shape.cards_opened
    rounds = () if is_dealt else boosters.by_round
    distinct = {id(packs): packs for packs in rounds}
    return {
        "format_version": BOOSTERS_FORMAT_VERSION,
        "set_code": rated.set_code,
        "run_id": rated.run_id,
        "credit": rated.credit,
        "shape": vars(boosters.shape),
        "cards": [card.name for card in rated.cards],
        "cube": boosters.cube.tolist() if is_dealt else None,
        "packs": [_sample(_in_order(packs), most_packs).tolist() for packs in distinct.values()],
        "rounds": [list(distinct).index(id(packs)) for packs in rounds],
    }


def _in_order(packs: Cards) -> Cards:
    """Sort each pack, and then the packs, so that nothing tells who opened one or what they took."""
    packs = np.sort(packs)
    return packs[np.lexsort(packs.T[::-1])]


def _sample(packs: Cards, most: int | None) -> Cards:
    if most is None or len(packs) <= most:
        return packs
    return packs[np.arange(most) * len(packs) // most]


def _write_set(folder: Path, published: Path, entry: SiteEntry, rated: RatedSet, boosters: Boosters) -> None:
    folder.mkdir()
    shutil.copyfile(published / "ratings.json", folder / "ratings.json")
    if entry.has_report:
        shutil.copyfile(published / "report.html", folder / "report.html")
    _write_json(folder / "boosters.json", boosters_document(rated, boosters))


def _index_entry(entry: SiteEntry) -> dict[str, str]:
    return {
        "set_code": entry.set_code,
        "run_id": entry.run_id,
        "ratings": f"{entry.folder}/ratings.json",
        "boosters": f"{entry.folder}/boosters.json",
    }


def _write_json(path: Path, document: object) -> None:
    path.write_text(json.dumps(document, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
