"""Reads logs through a warehouse that is thrown away, so that the user's is not touched."""

import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.bots.drafts import Drafts, DraftShape
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.errors import NotEnoughDataError, RefusedFileError
from pipeline.home import Home
from pipeline.logs.files import find_files
from pipeline.progress import log
from pipeline.settings import Settings
from pipeline.warehouse.cohort import drafts_as_arrays
from pipeline.warehouse.database import (
    Connection,
    insert,
    open_release_database,
    open_warehouse,
    query,
    scalar,
)
from pipeline.warehouse.load import load_files
from pipeline.warehouse.staging import recorded_name
from pipeline.warehouse.transform import UNKNOWN_SET, rebuild


@dataclass(frozen=True)
class LoggedDrafts:
    """The drafts of one shape. A card is an index into the cards given, and then into `extra_names`."""

    draft_ids: tuple[str, ...]
    drafts: Drafts
    extra_names: tuple[str, ...]  # the same for every shape


@contextmanager
def scratch_warehouse(
    paths: Iterable[Path],
    home: Home,
    settings: Settings,
    set_code: str | None = None,
    hides_players: bool = False,
) -> Iterator[Connection]:
    """Load the logs beside the card files of the home's current release.

    If `set_code` is a cube, drafts of a cube are of that one. With `hides_players`, a refusal names its file as
    the warehouse would store it.
    """
    files = find_files(paths)
    with (
        tempfile.TemporaryDirectory() as folder,
        open_warehouse(Path(folder, "scratch.duckdb")) as connection,
    ):
        is_cube = _borrow_cards(connection, home, set_code)
        outcomes = load_files(connection, files, Path(folder, "staging"), set_code if is_cube else None)
        refused = [outcome for outcome in outcomes if outcome.is_refused]
        if refused:
            if hides_players:
                refused = [replace(each, path=Path(recorded_name(each.path))) for each in refused]
            raise RefusedFileError("\n".join(f"{each.name}: {each.message}" for each in refused))
        for note in dict.fromkeys(filter(None, (outcome.message for outcome in outcomes))):
            log.warning("%s", note)
        rebuild(connection, settings)
        yield connection


def read_drafts(
    paths: Iterable[Path], set_code: str, cards: Sequence[Card], home: Home, settings: Settings
) -> list[LoggedDrafts]:
    """Read every draft of the set in the logs, whatever its skill, by shape, the commonest first.

    Card files come from the home's current release. Logs whose set cannot be told count as the set's.
    """
    set_code = settings.source_of(set_code)
    with scratch_warehouse(paths, home, settings, set_code) as connection:
        groups = connection.execute(query("cohort/shapes"), {"set_code": set_code}).fetchall()
        _mention_other_sets(connection, set_code, has_drafts=bool(groups))
        indices, extra_names = _card_indices(connection, set_code, CardIndex(cards, settings.cards.aliases))
        return [
            LoggedDrafts(
                tuple(draft_ids),
                drafts_as_arrays(
                    connection, keys, DraftShape(*shape), indices, settings.cohort.include_auto_picks
                ),
                extra_names,
            )
            for *shape, keys, draft_ids in groups
        ]


def _borrow_cards(connection: Connection, home: Home, set_code: str | None) -> bool:
    """Copy the release's card files in, and tell whether the set is a cube."""
    if not home.database.exists():
        return False
    with open_release_database(home.database) as release:
        printings = release.sql("FROM printings").to_arrow_table()
        is_cube = scalar(release, "SELECT is_cube FROM sets WHERE set_code = ?", [set_code])
    insert(connection, "printings", printings)
    connection.execute(
        "INSERT INTO files (file_id, load_order, sha256, readers) "
        "SELECT DISTINCT file_id, file_id, '-', [] FROM printings"
    )
    return bool(is_cube)


def _mention_other_sets(connection: Connection, set_code: str, has_drafts: bool) -> None:
    sql = "SELECT string_agg(DISTINCT set_code, ', ' ORDER BY set_code) FROM drafts WHERE set_code NOT IN (?, ?)"
    others = scalar(connection, sql, [set_code, UNKNOWN_SET])
    if not has_drafts:
        found = f", only of {others}. Check --set" if others else ". Check that they hold finished picks"
        raise NotEnoughDataError(f"The logs hold no drafts of {set_code}{found}.")
    if others:
        log.warning("Drafts of other sets are passed over: %s", others)


def _card_indices(
    connection: Connection, set_code: str, index: CardIndex
) -> tuple[dict[str, int], tuple[str, ...]]:
    sql = "SELECT DISTINCT card FROM cards SEMI JOIN drafts USING (set_code) WHERE set_code IN (?, ?)"
    return card_places(
        sorted(name for (name,) in connection.execute(sql, [set_code, UNKNOWN_SET]).fetchall()), index
    )


def card_places(names: Collection[str], index: CardIndex) -> tuple[dict[str, int], tuple[str, ...]]:
    """Give each name its place in the index, or else a new place after those, and list the new names."""
    found = {name: index.find(name) for name in names}
    places = {name: place for name, place in found.items() if place is not None}
    extra_names = tuple(name for name in names if name not in places)
    extra_places = {name: place for place, name in enumerate(extra_names, len(index.names))}
    return places | extra_places, extra_names
