"""Loads logs and card files into the warehouse, and takes them back.

Reading is most of the work, and can be spread over workers: `unread_files` lists it, `read_files` does
a share of it, and `ingest` then finds it done.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pipeline.errors import StageFailedError, UsageError
from pipeline.home import Home
from pipeline.logs.files import find_files
from pipeline.progress import log
from pipeline.settings import Settings
from pipeline.text.terminal import printable
from pipeline.text.values import parse_set_code
from pipeline.warehouse.clashes import refuse_clashes
from pipeline.warehouse.cohort_summary import skill_in_words
from pipeline.warehouse.database import Connection, open_warehouse, query, scalar, transaction
from pipeline.warehouse.load import FileResult, find_loaded, load_files, unread
from pipeline.warehouse.rows import LOADED, UNLOADED
from pipeline.warehouse.staging import LIST_FORMAT, file_hash, reader_versions, stage_ahead
from pipeline.warehouse.transform import UNKNOWN_SET, rebuild

MAX_WARNINGS = 20
MAX_SETS_NAMED = 3
UNNAMED_CUBE = "CUBE"

_MARK_UNLOADED = """
    UPDATE files SET is_unloaded = NOT $undo WHERE is_unloaded = $undo AND sha256 IN $hashes RETURNING file_id
"""


@dataclass(frozen=True)
class IngestResult:
    files_loaded: int
    files_unchanged: int
    refusals: tuple[str, ...]  # of files newly refused: the path and the cause
    new_drafts: int
    drafts_by_set: dict[str, int]  # all that the warehouse now holds
    cards_by_list: dict[str, int] = field(default_factory=dict)  # of each cube's current list
    skill: tuple[str, ...] = ()  # for each set with a pick table, how many of its drafts pass the skill rule

    @property
    def summary(self) -> str:
        files = f"{self.files_loaded:,} loaded, {self.files_unchanged:,} unchanged"
        files += f", {len(self.refusals):,} refused"
        sets = ", ".join(f"{printable(code)} {drafts:,}" for code, drafts in self.drafts_by_set.items())
        text = f"Files: {files}. New drafts: {self.new_drafts:,}. Drafts by set: {sets or 'none'}."
        lists = ", ".join(f"{printable(code)} {cards:,}" for code, cards in self.cards_by_list.items())
        text += f" Cards by list: {lists}." if lists else ""
        return "\n".join([text, *map(printable, self.skill)])

    @property
    def fault(self) -> str:
        return (
            f"Files refused: {len(self.refusals)}. The table source_files says why; the others were loaded."
        )


@dataclass(frozen=True)
class UnloadResult:
    files: int  # that were unloaded, or brought back
    drafts: int  # that left the warehouse, or came back
    is_undo: bool

    @property
    def summary(self) -> str:
        if not self.files:
            return f"Nothing changed: those files {'are not' if self.is_undo else 'were already'} unloaded."
        if self.is_undo:
            return f"Files brought back: {self.files:,}. Drafts brought back: {self.drafts:,}."
        return f"Files unloaded: {self.files:,}. Drafts taken out: {self.drafts:,}. Add --undo to bring them back."


def check_request(settings: Settings, paths: Sequence[Path], cube: str | None) -> None:
    """Refuse a path that does not exist, or a name that no cube can have, before the home is touched."""
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"{path} is not a file or a folder. Check the path.")
    if cube is None:
        return
    code = parse_set_code(cube.strip())
    if code in ("", UNKNOWN_SET):
        raise UsageError(f"A cube cannot be named '{code}'. Choose another name.")
    source = settings.for_set(code).drafts_from
    if source:
        raise UsageError(f"{code} is a second calibration of {source}. Give --cube {source}.")


def unread_files(home: Home, paths: Sequence[Path] = ()) -> list[Path]:
    """List the files that `ingest` would have to read."""
    hashes = {path: file_hash(path) for path in _files(home, paths)}
    with open_warehouse(home.warehouse) as connection:
        return list(unread(connection, hashes).values())


def read_files(home: Home, files: Iterable[Path]) -> None:
    """Read files into the home's staging folder, without opening the warehouse."""
    for path in files:
        stage_ahead(path, home.staging)


def ingest(
    home: Home, settings: Settings, paths: Sequence[Path] = (), cube: str | None = None
) -> IngestResult:
    """Load what is new under `paths`, or under data/raw. `cube` names the cube drafts and the list among them.

    A newly refused file raises StageFailedError with the result, once the others are loaded.
    """
    cube = None if cube is None else parse_set_code(cube.strip())
    files = _files(home, paths)
    with open_warehouse(home.warehouse) as connection:
        before = _count_drafts(connection)
        outcomes = load_files(connection, files, home.staging, cube, named=set(paths))
        _warn_of_files(outcomes)
        rebuild(connection, settings)
        counts = "SELECT set_code, count(*) FROM drafts GROUP BY ALL ORDER BY ALL"
        drafts_by_set = dict(connection.execute(counts).fetchall())
        counts = "SELECT set_code, sum(copies) FROM cube_lists GROUP BY ALL ORDER BY ALL"
        cards_by_list = dict(connection.execute(counts).fetchall())
        if UNNAMED_CUBE in drafts_by_set.keys() - cards_by_list.keys() and cards_by_list:
            log.warning(
                "Cube drafts that count towards no list: %d. Load their logs again with --cube NAME.",
                drafts_by_set[UNNAMED_CUBE],
            )
        _warn_of_drafts(connection, [outcome.sha256 for outcome in outcomes if outcome.is_new])
        _warn_of_gaps(connection, drafts_by_set)
        _warn_of_old_lists(connection)
    new = [outcome for outcome in outcomes if outcome.is_new and outcome.status != UNLOADED]
    result = IngestResult(
        files_loaded=sum(not outcome.is_refused for outcome in new),
        files_unchanged=len(outcomes) - len(new),
        refusals=tuple(f"{outcome.name}: {outcome.message}" for outcome in new if outcome.is_refused),
        new_drafts=max(sum(drafts_by_set.values()) - before, 0),
        drafts_by_set=drafts_by_set,
        cards_by_list=cards_by_list,
    )
    if result.refusals:
        raise StageFailedError(result.fault, result)
    return result


def unload(home: Home, settings: Settings, paths: Sequence[Path], undo: bool = False) -> UnloadResult:
    """Take back all that the files gave, and keep them out; or, with `undo`, restore it. Nothing is erased."""
    with open_warehouse(home.warehouse) as connection:
        hashes = [sha256 for path in paths for sha256 in find_loaded(connection, path, home.staging, undo)]
        rebuild(connection, settings)
        before = _count_drafts(connection)
        with transaction(connection):
            changed = connection.execute(_MARK_UNLOADED, {"undo": undo, "hashes": hashes}).fetchall()
            if undo:
                refuse_clashes(connection, [file_id for (file_id,) in changed])
        rebuild(connection, settings)
        change = _count_drafts(connection) - before
    return UnloadResult(len(changed), max(change if undo else -change, 0), undo)


def with_skill(connection: Connection, loaded: IngestResult) -> IngestResult:
    """Add how many drafts pass the skill rule, once the cohorts are chosen."""
    return replace(loaded, skill=skill_in_words(connection))


def _count_drafts(connection: Connection) -> int:
    if not scalar(connection, "SELECT EXISTS (FROM duckdb_tables() WHERE table_name = 'draft_records')"):
        return 0
    return scalar(connection, "SELECT count(*) FROM draft_records WHERE precedence = 1")


def _files(home: Home, paths: Sequence[Path]) -> list[Path]:
    """List the files to load: never the home's own output, even if a folder above it is named."""
    if not paths:
        home.raw.mkdir(parents=True, exist_ok=True)
    own = [path.resolve() for path in (home.processed, home.prefect, home.settings_file)]
    files = [
        path for path in find_files(paths or [home.raw]) if not any(map(path.resolve().is_relative_to, own))
    ]
    if not files:
        log.warning("There are no files in %s", printable(", ".join(map(str, paths or [home.raw]))))
    return files


def _warn_of_files(outcomes: Sequence[FileResult]) -> None:
    new = [outcome for outcome in outcomes if outcome.is_new]
    for outcome in new:
        if outcome.is_refused:
            log.warning("Refused %s: %s", outcome.name, printable(outcome.message or ""))
    notes = [
        (outcome.name, outcome.message) for outcome in new if outcome.message and outcome.status == LOADED
    ]
    _warn_of_each("{}: {}", notes, "notes in the table source_files")
    old = sum(outcome.is_refused and not outcome.is_new for outcome in outcomes)
    if old:
        log.warning("Files that were refused before: %d. The table source_files says why.", old)
    unloaded = sorted({outcome.path for outcome in outcomes if outcome.status == UNLOADED})
    if unloaded:
        log.warning(
            "Files that were unloaded, and are passed over: %d, such as %s. `draftcal unload --undo` brings one back.",
            len(unloaded),
            printable(str(unloaded[0])),
        )


def _warn_of_drafts(connection: Connection, new_hashes: Sequence[str]) -> None:
    text = "{}: Drafts with an impossible date, such as {}: {:,}. They are kept, with no date."
    _warn_of_each(text, connection.execute(query("load/date_faults")).fetchall(), "impossible dates")
    text = "{}: Drafts that only an earlier version had: {:,}. They stay; `draftcal unload {:.12}` takes them out."
    dropped = connection.execute(query("load/dropped_drafts"), [new_hashes]).fetchall()
    _warn_of_each(text, dropped, "fewer drafts than an earlier version")


def _warn_of_old_lists(connection: Connection) -> None:
    """Name the lists that today's reader has refused or not seen. The warehouse holds no copy of a file."""
    text = "{0}: its list is as an earlier draftcal read it. Run `draftcal ingest {1} --cube {0}` again."
    lists = connection.execute(query("load/old_lists"), [reader_versions()[LIST_FORMAT]]).fetchall()
    _warn_of_each(text, lists, "an old reading of a list")


def _warn_of_each(text: str, files: Sequence[tuple[object, ...]], fault: str) -> None:
    for fields in files[:MAX_WARNINGS]:
        log.warning("%s", printable(text.format(*fields)))
    if len(files) > MAX_WARNINGS:
        log.warning("More files with %s: %d.", fault, len(files) - MAX_WARNINGS)


def _warn_of_gaps(connection: Connection, drafts_by_set: dict[str, int]) -> None:
    gaps = connection.execute(query("load/card_gaps")).fetchall()
    for set_code, count, examples, has_arena_ids in gaps[:MAX_SETS_NAMED]:
        log.warning(
            "Unknown cards in %s: %d, such as %s. Add %s; the table unknown_cards lists them.",
            printable(set_code),
            count,
            ", ".join(map(repr, examples)),
            "17Lands' cards.csv" if has_arena_ids else "their Scryfall or MTGJSON file",
        )
    others = [set_code for set_code, *_ in gaps[MAX_SETS_NAMED:]]
    if others:
        log.warning("There are unknown cards in these sets too: %s", printable(", ".join(others)))
    if UNKNOWN_SET in drafts_by_set:
        log.warning(
            "Drafts whose set cannot be told: %d. Add their card file, or name their cube with --cube.",
            drafts_by_set[UNKNOWN_SET],
        )
