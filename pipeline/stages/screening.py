"""Screens a set's new drafts: fetches them, has them judged, and stores the verdicts."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from pipeline.bots.drafts import Drafts, DraftShape
from pipeline.calibration.screening import SAMPLE, Screen, originals
from pipeline.calibration.steering import steered
from pipeline.progress import log
from pipeline.text.terminal import printable
from pipeline.warehouse import screening
from pipeline.warehouse.cohort import Cohort, drafts_as_arrays
from pipeline.warehouse.database import Connection, query
from pipeline.warehouse.screening import Verdict

FILES_NAMED = 10


def screen(
    connection: Connection,
    code: str,
    source_code: str,
    read_cohort: Callable[[], Cohort],
    max_unknown_share: float,
    threads: int | None,
) -> None:
    """Judge the drafts of a set's cohort that have no verdict. They are stored under `source_code`.

    No draft passes while too many of the cards are unknown, since it takes their colours to tell a human's picks.
    """
    now = dt.datetime.now(dt.UTC).replace(tzinfo=None)
    unscreened = screening.unscreened(connection, source_code)
    while unscreened:
        verdicts = _judge(connection, read_cohort(), unscreened, max_unknown_share, threads)
        if not verdicts:
            return
        screening.record_verdicts(connection, verdicts, now)
        _warn(connection, code, verdicts)
        if not any(verdict.reason for verdict in verdicts):
            return
        # As skilled drafts go out, others can come into the cohort.
        unscreened = screening.unscreened(connection, source_code)


def _judge(
    connection: Connection,
    cohort: Cohort,
    unscreened: set[str],
    max_unknown_share: float,
    threads: int | None,
) -> list[Verdict]:
    """Give the verdicts that can be reached. With too many unknown cards, those are only on copies."""
    if all(unscreened.isdisjoint(group.draft_ids) for group in cohort.groups):
        return []
    verdicts = _verdicts(connection, cohort, unscreened, threads)
    if cohort.unknown_share > max_unknown_share:
        return [verdict for verdict in verdicts if verdict.reason == "copy"]
    return list(verdicts)


def _verdicts(
    connection: Connection, cohort: Cohort, unscreened: set[str], threads: int | None
) -> Iterator[Verdict]:
    """Judge the cohort's unscreened drafts: each alone, and then those that pass in batches."""
    cards = cohort.logged_cards
    earlier = _earlier_drafts(connection, cohort)
    commonest = max((group.drafts for group in cohort.groups), key=len)
    model = Screen.for_cohort(commonest, earlier, cards)
    earlier = earlier[model.labels(earlier) == ""]
    for group in cohort.groups:
        is_unscreened = np.array([each in unscreened for each in group.draft_ids], bool)
        if not is_unscreened.any():
            continue
        ids = np.array(group.draft_ids, object)[is_unscreened]
        drafts = group.drafts if is_unscreened.all() else group.drafts[is_unscreened]  # a first load is large
        original = originals(group.drafts, is_unscreened)[is_unscreened]
        reasons = model.labels(drafts, threads)
        reasons[screening.picks_by_position(connection, ids)] = "mechanical"
        reasons[original >= 0] = "copy"

        files, days, is_new = screening.origins(connection, ids)
        rows = np.flatnonzero(is_new & (reasons == ""))
        causes = np.full(len(ids), "", object)
        if len(earlier):
            causes[rows] = steered(drafts[rows], files[rows], days[rows], earlier, model.bot, cards)
        reasons[causes != ""] = "steered"
        for draft_id, reason, row, cause in zip(ids, reasons, original, causes, strict=True):
            yield Verdict(draft_id, reason or None, group.draft_ids[row] if row >= 0 else None, cause or None)


def _earlier_drafts(connection: Connection, cohort: Cohort) -> Drafts:
    """Read a sample of the drafts that the set has admitted already."""
    row = connection.execute(
        query("screening/earlier"), {"set_code": cohort.set_code, "most": SAMPLE}
    ).fetchone()
    if not row:
        return Drafts.none(DraftShape())
    *shape, keys = row
    indices = {card.name: index for index, card in enumerate(cohort.logged_cards)}
    return drafts_as_arrays(connection, keys, DraftShape(*shape), indices, include_auto_picks=False)


def _warn(connection: Connection, code: str, verdicts: list[Verdict]) -> None:
    """Say how many drafts were kept out of each file, and why."""
    ids = {verdict.draft_id for verdict in verdicts if verdict.reason}
    sql = "SELECT draft_id, path, reason FROM screened_drafts WHERE NOT is_kept"
    by_file: dict[str, Counter[str]] = {}
    for draft_id, path, reason in connection.execute(sql).fetchall():
        if draft_id in ids:
            by_file.setdefault(path, Counter())[reason] += 1
    if not by_file:
        return
    files = sorted(by_file, key=lambda path: (-by_file[path].total(), path))
    for path in files[:FILES_NAMED]:
        kinds = ", ".join(f"{count:,} {reason}" for reason, count in by_file[path].most_common())
        log.warning("%s: drafts screened out of %s: %s.", code, printable(path), kinds)
    causes = {verdict.cause for verdict in verdicts}
    for batch in screening.steered_batches(connection):
        if batch.cause in causes:
            log.warning("%s: the steered drafts took %s.", code, printable(batch.cause))
    log.warning(
        "%s: %s drafts in %s are kept out of the cohort. The table screened_drafts lists them. "
        "To keep them, add their file's name or their ids to screening.keep in draftcal.toml.",
        code,
        f"{sum(kinds.total() for kinds in by_file.values()):,}",
        f"{len(files):,} files" if files[1:] else "that file",
    )
