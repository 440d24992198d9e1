"""Screens a set's new drafts: fetches them, has them judged, and stores the verdicts."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from pipeline.calibration.screening import originals, unhuman
from pipeline.progress import log
from pipeline.ratings_file import RatedSet
from pipeline.text.terminal import printable
from pipeline.warehouse import screening
from pipeline.warehouse.database import Connection
from pipeline.warehouse.snapshot import Snapshot

FILES_NAMED = 10


def screen(
    connection: Connection,
    code: str,
    source_code: str,
    read_snapshot: Callable[[], Snapshot],
    read_live: Callable[[], tuple[RatedSet, int] | None],
    threads: int | None,
) -> None:
    """Judge the drafts of a set's cohort that have no verdict. They are stored under `source_code`."""
    while unscreened := screening.unscreened(connection, source_code):
        snapshot = read_snapshot()
        kept_out = set[str]()
        for group in snapshot.groups:
            ids = np.array(group.draft_ids, object)
            is_new = np.array([each in unscreened for each in ids], bool)
            if not is_new.any():
                continue
            reasons = np.full(is_new.sum(), "", object)
            if found := read_live():
                live, fitted_on = found
                new = group.drafts[is_new]
                reasons = unhuman(
                    new, snapshot.logged_cards, live.bots["fitted"], live.cards, fitted_on, threads
                )
            original = originals(group.drafts, is_new)[is_new]
            reasons[original >= 0] = "copy"
            copies_of = [ids[row] if row >= 0 else None for row in original]
            screening.record_verdicts(
                connection, ids[is_new].tolist(), [each or None for each in reasons], copies_of
            )
            kept_out.update(ids[is_new][reasons.astype(bool)])
        # As skilled drafts go out, others can come into the cohort.
        if not (kept_out and _warn_of_screened(connection, code, kept_out)):
            return


def _warn_of_screened(connection: Connection, code: str, ids: set[str]) -> bool:
    sql = "SELECT draft_id, path, reason FROM screened_drafts WHERE NOT is_kept"
    by_file: dict[str, Counter[str]] = {}
    for draft_id, path, reason in connection.execute(sql).fetchall():
        if draft_id in ids:
            by_file.setdefault(path, Counter())[reason] += 1
    files = sorted(by_file, key=lambda path: (-by_file[path].total(), path))
    for path in files[:FILES_NAMED]:
        kinds = ", ".join(f"{count:,} {reason}" for reason, count in by_file[path].most_common())
        log.warning("%s: drafts screened out of %s: %s.", code, printable(path), kinds)
    if files:
        log.warning(
            "%s: %s new drafts in %s do not look human, and are kept out of the cohort. The table screened_drafts "
            "lists them. To keep them, add their file's name or their ids to screening.keep in draftcal.toml.",
            code,
            f"{sum(kinds.total() for kinds in by_file.values()):,}",
            f"{len(files):,} files" if files[1:] else "that file",
        )
    return bool(files)
