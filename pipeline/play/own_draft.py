"""One draft from a player's own log, and the published set that it is of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, DraftShape
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.errors import NotEnoughDataError, NotPublishedError, UsageError
from pipeline.home import Home
from pipeline.logs.schema import is_arena_placeholder
from pipeline.progress import log
from pipeline.ratings_file import RatedSet, read_ratings
from pipeline.release.folders import RATINGS
from pipeline.release.published import published_ratings
from pipeline.settings import Settings, load_settings
from pipeline.warehouse.cohort import drafts_as_arrays
from pipeline.warehouse.database import Connection, query
from pipeline.warehouse.temporary import card_places, scratch_warehouse
from pipeline.warehouse.transform import UNKNOWN_SET, cards_from

LEAST_RATED = 0.5  # of the cards that a draft showed; a set that rates fewer is not the draft's
AS_GOOD = 0.9  # a set that rates this share of what the best one rates is another calibration of those cards


@dataclass(frozen=True)
class DraftEntry:
    """What the logs say of one seat's draft."""

    number: int  # from 1, oldest first
    shape: DraftShape
    key: int
    draft_id: str
    pod_id: str | None
    set_code: str
    is_cube: bool
    source: str
    drafted_at: datetime | None
    picks: int
    first_pick: str

    @property
    def line(self) -> str:
        """Describe the draft so that its player knows it, without anyone's name."""
        time = f"{self.drafted_at:%Y-%m-%d %H:%M}" if self.drafted_at else "no date"
        return (
            f"{self.number:>3}  {self.draft_id}  {self.set_code}  {time}  {self.picks} cards, "
            f"first {self.first_pick}"
        )


def list_drafts(connection: Connection) -> list[DraftEntry]:
    """List the drafts of a scratch warehouse, oldest first."""
    rows = connection.execute(query("review/drafts")).fetchall()
    if not rows:
        raise NotEnoughDataError(
            "The log holds no draft with a finished pick. Check that it is the right file."
        )
    return [DraftEntry(number, DraftShape(*row[:5]), *row[5:]) for number, row in enumerate(rows, 1)]


def cards_shown(connection: Connection, entry: DraftEntry) -> dict[str, int]:
    """Name the cards that a draft showed, each with the copies that were taken before its log begins."""
    return dict(connection.execute(query("review/cards"), {"draft_key": entry.key}).fetchall())


def read_draft(
    connection: Connection, entry: DraftEntry, cards: Sequence[Card], settings: Settings
) -> tuple[Drafts, tuple[Card, ...], list[int]]:
    """Read one draft, the cards of it that `cards` lacks, and those taken before its log begins."""
    shown = cards_shown(connection, entry)
    indices, extra_names = card_places(shown, CardIndex(cards, settings.cards.aliases))
    rows = connection.sql("FROM cards WHERE set_code = ?", params=[entry.set_code]).to_arrow_table()
    facts = {card.name: card for card in cards_from(rows)}
    return (
        drafts_as_arrays(connection, [entry.key], entry.shape, indices, settings.cohort.include_auto_picks),
        tuple(facts.get(name, Card(name)) for name in extra_names),
        [indices[name] for name, copies in shown.items() for _ in range(copies)],
    )


@dataclass(frozen=True)
class OwnDraft:
    """A card is an index into the set's cards, and then into `unrated`."""

    entry: DraftEntry
    rated: RatedSet
    drafts: Drafts  # just the one
    unrated: tuple[Card, ...]
    first_turn: int  # the log begins here; the cards before it are in no order

    @property
    def pool(self) -> list[int]:
        return [c for c in self.drafts.picks[0].tolist() if c != NO_CARD]

    @property
    def rated_pool(self) -> list[int]:
        return [c for c in self.pool if c < len(self.rated.cards)]

    @property
    def cautions(self) -> list[str]:
        """Say what the log or the ratings lack."""
        cautions = []
        turns = self.drafts.shape.turns
        if len(self.pool) < turns:
            cautions.append(f"The log has only {len(self.pool)} of the draft's {turns} cards.")
        unrated = [card.name for card in self.unrated if not card.is_basic_land]
        if unrated:
            cautions.append(
                f"{self.rated.set_code} has no rating for {len(unrated)} of the cards seen, such as {unrated[0]}. "
                "They count as weak, and stay out of the deck."
            )
        return cautions


def drafts_in(home: Home, path: Path) -> list[DraftEntry]:
    with scratch_warehouse([path], home, load_settings(home.settings_file), hides_players=True) as connection:
        return list_drafts(connection)


def own_draft(home: Home, path: Path, set_code: str | None, wanted: str | None) -> OwnDraft:
    """Read the `wanted` draft of a log, or else the latest: of `set_code`, if that is given."""
    settings = load_settings(home.settings_file)
    sets = [published_ratings(home, set_code)] if set_code else _published_sets(home)
    with scratch_warehouse([path], home, settings, hides_players=True) as connection:
        entries = list_drafts(connection)
        if wanted is not None:
            candidates = [_named(entries, wanted)]
        elif set_code:
            latest = {entry.set_code: entry for entry in entries}.values()
            candidates = sorted(latest, key=lambda e: (e.set_code != settings.source_of(set_code), -e.number))
        else:
            candidates = entries[-1:]
        entry, rated = _first_with_a_set(connection, candidates, sets, settings, is_set_given=bool(set_code))
        drafts, unrated, earlier = read_draft(connection, entry, rated.cards, settings)
    if wanted is None:
        _check_choice(entries, entry)
    first_turn = int(np.argmax(drafts.picks[0] != NO_CARD))
    picks = drafts.picks.copy()
    earlier = earlier[:first_turn]
    picks[0, : len(earlier)] = earlier
    return OwnDraft(entry, rated, replace(drafts, picks=picks), unrated, first_turn)


def _published_sets(home: Home) -> list[RatedSet]:
    return [read_ratings(path) for path in sorted(home.current.resolve().glob(f"*/{RATINGS}"))]


def _named(entries: Sequence[DraftEntry], wanted: str) -> DraftEntry:
    """Find a draft by its id, its number in the log, or the start of its id."""
    wanted = wanted.strip()
    found = (
        [entry for entry in entries if entry.draft_id == wanted]
        or [entry for entry in entries if str(entry.number) == wanted]
        or [entry for entry in entries if len(wanted) > 3 and entry.draft_id.startswith(wanted)]
    )
    if len(found) != 1:
        raise UsageError(
            f"--draft {wanted!r} names {len(found) or 'none'} of the log's drafts. Give a number from 1 to "
            f"{len(entries):,}, or an id. `draftcal review LOG --list` shows them."
        )
    return found[0]


def _first_with_a_set(
    connection: Connection,
    candidates: Sequence[DraftEntry],
    sets: Sequence[RatedSet],
    settings: Settings,
    is_set_given: bool,
) -> tuple[DraftEntry, RatedSet]:
    """Find the first draft whose cards some set rates. Of such sets, one of its pick rule and its code leads."""
    indices = [CardIndex(rated.cards, settings.cards.aliases) for rated in sets]
    for entry in candidates:
        names = cards_shown(connection, entry)
        shares = [np.mean([index.find(name) is not None for name in names]) for index in indices]
        least = max(LEAST_RATED, AS_GOOD * max(shares, default=0))
        ranks = {
            place: (
                rated.shape.cards_per_pick == entry.shape.cards_per_pick,
                rated.set_code == entry.set_code and not entry.is_cube,
                shares[place],
            )
            for place, rated in enumerate(sets)
            if shares[place] >= least
        }
        if ranks:
            return entry, sets[max(ranks, key=ranks.__getitem__)]
    raise _no_set(candidates[0], [*cards_shown(connection, candidates[0])], sets, is_set_given)


def _no_set(
    entry: DraftEntry, names: Sequence[str], sets: Sequence[RatedSet], is_set_given: bool
) -> Exception:
    codes = ", ".join(rated.set_code for rated in sets) or "none"
    if sum(map(is_arena_placeholder, names)) > len(names) / 2:
        return NotEnoughDataError(
            "An Arena log has only the cards' Arena ids, and no loaded card file has this draft's. Load "
            "Scryfall's cards of the set, or 17Lands' cards.csv, with `draftcal ingest`."
        )
    is_named = not entry.is_cube and entry.set_code != UNKNOWN_SET
    what = (
        f"The draft is of {entry.set_code if is_named else 'a cube' if entry.is_cube else 'an unknown set'}"
    )
    if is_set_given:
        return NotEnoughDataError(f"{what}, and {codes} rates under half of its cards. Check --set.")
    return NotPublishedError(
        f"{what}, and no set with ratings ({codes}) has half of its cards. "
        f"Run `draftcal calibrate --set {entry.set_code if is_named else 'NAME'}` first."
    )


def _check_choice(entries: Sequence[DraftEntry], chosen: DraftEntry) -> None:
    """Say which of a log's drafts was taken. Of a pod's seats, the log does not tell which is the user's, so ask."""
    seats = [entry for entry in entries if chosen.pod_id and entry.pod_id == chosen.pod_id]
    if len(seats) > 1:
        listed = "\n".join(entry.line for entry in seats)
        raise UsageError(
            f"The log has {len(seats)} seats of one pod. Choose yours with --draft NUMBER:\n{listed}"
        )
    if len(entries) > 1:
        log.info(
            "This is draft %d of %s in the log. --draft chooses another.", chosen.number, f"{len(entries):,}"
        )
