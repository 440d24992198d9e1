"""The stages in the warehouse: choosing each set's cohort, and its pick statistics overall and by pair."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from polars.exceptions import PolarsError

from pipeline.bots.drafts import Drafts
from pipeline.errors import DraftcalError, RefusedFileError
from pipeline.home import Home, folder_name
from pipeline.progress import log
from pipeline.ratings_file import RatedSet, read_ratings
from pipeline.release.damage import damage_in_run
from pipeline.release.ledger import read_ledger
from pipeline.release.runs import CALIBRATED, RATINGS, Run
from pipeline.settings import Settings, did_you_mean
from pipeline.stages.cache import Cached, cached, digest_of
from pipeline.stages.priors import PriorFiles
from pipeline.stages.screening import screen
from pipeline.text.terminal import printable
from pipeline.warehouse import screening, statistics
from pipeline.warehouse.cohort_summary import read_cohort
from pipeline.warehouse.database import Connection, open_warehouse, query, scalar
from pipeline.warehouse.snapshot import Snapshot, load_snapshot, set_codes, snapshot_key

SNAPSHOT_CODE = (
    "pipeline/bots/drafts.py",
    "pipeline/calibration/card_table.py",
    "pipeline/calibration/direction.py",
    "pipeline/cards/*.py",
    "pipeline/decks/values.py",
    "pipeline/stages/priors.py",
)
TRUSTED_TABLES = ("holdout", "sample")  # a run's lists of the drafts that its successor must do as well on


@dataclass(frozen=True)
class SetCohort:
    """What the warehouse hands to one set's stages."""

    snapshot: Cached[Snapshot]
    priors: PriorFiles
    inputs: dict[str, str]  # hashes of its drafts, its cards and its games
    is_stray: bool  # it has too few drafts to be worth a failure for lacking its card file
    withdrawn: frozenset[str]  # the live run's trusted drafts that have since been unloaded or screened out
    hints: tuple[str, ...]  # what may be keeping drafts out of the cohort


def select_cohort(
    home: Home, settings: Settings, sets: Sequence[str] | None, priors: Sequence[Path] | None = None
) -> dict[str, SetCohort | DraftcalError]:
    """Screen the new drafts, weigh every draft, and read the cohort of each of `sets` into arrays.

    No sets means all that have drafts or ratings. With None, the live sets are only screened. `priors` stand
    in for those that the sets remember, and one that is refused raises.
    """
    ledger = read_ledger(home)

    def priors_of(code: str) -> PriorFiles:
        files = PriorFiles.of(home, settings, code, priors if code in (sets or ()) else None)
        printed = connection.execute(query("snapshot/printed_names"), {"set_code": settings.source_of(code)})
        return replace(files, aliases={**dict(printed.fetchall()), **files.aliases})

    def screen_set(code: str) -> None:
        def read_snapshot() -> Snapshot:
            return _snapshot(connection, home, settings, code, priors_of(code)).load()

        if settings.screening.enabled:
            screen(
                connection,
                code,
                settings.source_of(code),
                read_snapshot,
                settings.cards.max_unknown_share,
                settings.calibration.threads,
            )

    with open_warehouse(home.warehouse) as connection:
        statistics.select_cohort(connection, settings)
        known = {*set_codes(connection), *(code for code, state in ledger.sets.items() if state.runs)}
        wanted = [] if sets is None else sorted(sets or known)
        for code in sorted(
            {*wanted, *ledger.live_runs}, key=lambda code: (settings.source_of(code) != code, code)
        ):
            with suppress(DraftcalError):  # which a wanted set meets again below
                screen_set(code)
        hints = statistics.unmatched_filters(connection, settings)
        for warning in (*hints, *_unknown_sets(connection, settings, known)):
            log.warning("%s", warning)
        for code in _with_no_cohort(connection) if sets is not None and not sets else ():
            if code not in known:
                log.warning(
                    "%s is not calibrated. %s", printable(code), read_cohort(connection, code).description
                )
        cohorts: dict[str, SetCohort | DraftcalError] = {}
        for code in wanted:
            try:
                cohorts[code] = _cohort_of(
                    connection, home, settings, code, ledger.live_runs.get(code), priors_of(code), hints
                )
            except DraftcalError as error:
                if priors and isinstance(error, RefusedFileError):
                    raise
                cohorts[code] = error
    return cohorts


def pick_stats(home: Home, settings: Settings) -> None:
    """Compute each card's APN, ALSA and wheel rate over its set's cohort."""
    with open_warehouse(home.warehouse) as connection:
        statistics.pick_stats(connection, settings)


def pair_values(home: Home, settings: Settings) -> None:
    """Compute each card's APN among the drafters who were committed to each pair."""
    with open_warehouse(home.warehouse) as connection:
        statistics.pair_stats(connection, settings)


def live_bots(home: Home, run_id: str | None) -> RatedSet | None:
    """Read a run's calibrated bots or, if that file is damaged, its published ones. None if neither can be."""
    if run_id:
        run = Run.named(home, run_id)
        damaged = {run.folder / name for name in damage_in_run(run)}
        for path in (run.folder / CALIBRATED, run.published / RATINGS):
            with suppress(DraftcalError):
                if path not in damaged:
                    return read_ratings(path)
    return None


def trusted_ids(home: Home, run_id: str, table: str) -> list[str] | None:
    """List a run's held-out drafts, or its sample of training drafts. None if it has no such list."""
    try:
        return Run.in_history(home, run_id).read_table(table)["draft_id"].to_list()
    except (FileNotFoundError, PolarsError):
        return None


def _snapshot(
    connection: Connection, home: Home, settings: Settings, code: str, files: PriorFiles
) -> Cached[Snapshot]:
    def read() -> Snapshot:
        snapshot = load_snapshot(connection, code, settings, files.tabled_names)
        priors = files.read(snapshot.cards, snapshot.listed)
        if not len(snapshot.drafts):
            logged = next((group.drafts.shape for group in snapshot.other_shapes), None)
            is_tabled_cube = (
                not (logged or snapshot.listed) and priors.table and priors.table.is_cube(snapshot.cards)
            )
            is_cube = snapshot.is_cube or bool(is_tabled_cube)
            snapshot = replace(snapshot, drafts=Drafts.none(priors.shape(logged)), is_cube=is_cube)
        priors.check(snapshot.is_cube)
        return snapshot

    key = snapshot_key(connection, code, settings, bool(files.paths)), files.digest, files.aliases
    return cached(home.stages / folder_name(code) / "select-cohort", key, SNAPSHOT_CODE, read)


def _cohort_of(
    connection: Connection,
    home: Home,
    settings: Settings,
    code: str,
    run_id: str | None,
    priors: PriorFiles,
    hints: list[str],
) -> SetCohort:
    stored = _snapshot(connection, home, settings, code, priors)

    def summarise() -> tuple[dict[str, str], int, float]:
        snapshot = stored.load()
        drafts = [
            part
            for each in snapshot.groups
            for part in (*vars(each.drafts).values(), each.draft_ids, each.is_holdout)
        ]
        inputs = {
            "drafts": digest_of(*drafts, snapshot.days, snapshot.is_cube),
            "cards": digest_of(
                snapshot.logged_cards, *(vars(snapshot.listed).values() if snapshot.listed else ())
            ),
            "games": digest_of(
                snapshot.games_in_hand, snapshot.wins_in_hand, *vars(snapshot.played).values()
            ),
        }
        count = sum(len(each.drafts) for each in snapshot.groups)
        return inputs, count, 0.0 if snapshot.listed else snapshot.unknown_share

    path = stored.path.with_name("cohort-summary")
    inputs, drafts, unknown_share = cached(
        path, stored.digest, ["pipeline/stages/cohort.py"], summarise
    ).load()
    trusted = [each for name in TRUSTED_TABLES if run_id for each in trusted_ids(home, run_id, name) or ()]
    sql = "SELECT count(*) FROM screened_drafts WHERE set_code = ? AND NOT is_kept"
    screened = scalar(connection, sql, [settings.source_of(code)])
    if screened:
        hints = [*hints, f"Drafts screened out: {screened:,}; the table screened_drafts lists them."]
    return SetCohort(
        snapshot=stored,
        priors=priors,
        inputs=inputs,
        is_stray=drafts < 10 and unknown_share > settings.cards.max_unknown_share,
        withdrawn=frozenset(screening.withdrawn(connection, trusted)),
        hints=tuple(hints),
    )


def _with_no_cohort(connection: Connection) -> list[str]:
    sql = "SELECT set_code FROM sets WHERE drafts > 0 AND counted_drafts = 0 ORDER BY ALL"
    return [code for (code,) in connection.execute(sql).fetchall()]


def _unknown_sets(connection: Connection, settings: Settings, rated: set[str]) -> list[str]:
    """Name each [sets.X] of the settings for which there are no drafts, cards or ratings."""
    listed = connection.execute("SELECT DISTINCT set_code FROM cards").fetchall()
    known = {*rated, *settings.download.sets, *(code for (code,) in listed)}
    return [
        printable(f"draftcal.toml has [sets.{code}], but there is no such set; {did_you_mean(code, known)}")
        if source == code
        else printable(f"draftcal.toml: drafts_from of {code} names no set; {did_you_mean(source, known)}")
        for code in settings.sets
        if (source := settings.source_of(code)) not in known
    ]
