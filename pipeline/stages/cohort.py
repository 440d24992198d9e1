"""The select-cohort stage: chooses each set's drafts in the warehouse, and reads all that its stages need."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, DraftShape, Floats
from pipeline.cards.card import Card
from pipeline.decks.values import NO_DRAFT, PlayedDecks
from pipeline.errors import DraftcalError, RefusedFileError
from pipeline.home import Home, folder_name, sets_in
from pipeline.progress import log
from pipeline.release.ledger import read_ledger
from pipeline.release.runs import TRUSTED_TABLES, read_draft_ids
from pipeline.settings import Settings, did_you_mean
from pipeline.stages.priors import PriorFiles, Priors
from pipeline.stages.screening import screen
from pipeline.task import Stored, cached
from pipeline.text.terminal import printable
from pipeline.warehouse import screening, statistics
from pipeline.warehouse.cohort import (
    Cohort,
    Selection,
    SetCards,
    load_cohort,
    read_cards,
    read_selection,
    set_codes,
)
from pipeline.warehouse.cohort_summary import CohortSummary, read_summary
from pipeline.warehouse.database import Connection, query, scalar
from pipeline.warehouse.transform import rebuild

FEWEST_DRAFTS = 10  # a set with fewer is not worth a failure for lacking its card file


@dataclass(frozen=True)
class Games:
    """The decks of a set's game files."""

    played: PlayedDecks  # by all players
    pools: Cards  # of the cohort's whole training drafts that have a deck
    decks: Cards  # the most played build from each of those pools


@dataclass(frozen=True)
class WinRates:
    """One source's games and wins with each card in hand."""

    source: str
    by_card: Mapping[str, tuple[float, float]]

    def of(self, cards: Sequence[Card]) -> tuple[Floats, Floats]:
        games, wins = np.array([self.by_card.get(card.name, (0, 0)) for card in cards], float).T
        return games, wins


@dataclass(frozen=True)
class SetData:
    """All that the warehouse and the prior files give one set's stages, which then open no database."""

    set_code: str
    cohort: Stored[Cohort]
    shape: DraftShape
    is_cube: bool
    priors: Priors  # its reviews and card tables, read for its cards
    logged_priors: Priors  # the same, for the cards that have left a cube's list too
    games: Games
    win_rates: tuple[WinRates, ...]
    has_game_files: bool

    # A change in these alone changes no rating.
    summary: CohortSummary = field(compare=False)
    prior_files: str = field(compare=False)  # their fingerprint
    aliases: Mapping[str, str] = field(compare=False)
    unknown_cards: str | None = field(compare=False)  # why there are too many to calibrate it, if there are
    is_stray: bool = field(compare=False)  # it has too many of those, and too few drafts to fail for that
    withdrawn: frozenset[str] = field(default=frozenset(), compare=False)  # see Trusted, in check.py
    hints: tuple[str, ...] = field(default=(), compare=False)  # what may be keeping drafts out of the cohort


def select_cohort(
    connection: Connection,
    home: Home,
    settings: Settings,
    sets: Sequence[str] | None,
    priors: Sequence[Path] | None = None,
) -> dict[str, SetData | DraftcalError]:
    """Screen the new drafts, weigh every draft, and read the cohort of each of `sets` into arrays.

    No sets means all that have drafts or ratings. With None, the live sets are only screened. `priors` stand
    in for those that the sets remember, and one that is refused raises.
    """
    ledger = read_ledger(home)
    rebuild(connection, settings)
    statistics.select_cohort(connection, settings)
    known = {*set_codes(connection), *(code for code, state in ledger.sets.items() if state.runs)}
    wanted = [] if sets is None else sorted(sets or known)
    readers = {
        code: _SetReader(connection, home, settings, code, priors if code in (sets or ()) else None)
        for code in {*wanted, *ledger.live_runs}
    }
    if settings.screening.enabled:
        for code in sorted(readers, key=lambda code: (settings.source_of(code) != code, code)):
            with suppress(DraftcalError):  # which a wanted set meets again below
                readers[code].screen()
        statistics.select_cohort(connection, settings)

    hints = statistics.unmatched_filters(connection, settings)
    for warning in (*hints, *_unknown_sets(connection, settings, known)):
        log.warning("%s", warning)
    if sets is not None and not sets:
        _warn_of_empty_cohorts(connection, known)

    found: dict[str, SetData | DraftcalError] = {}
    for code in wanted:
        try:
            found[code] = readers[code].data(ledger.live_runs.get(code), hints)
        except DraftcalError as error:
            if priors and isinstance(error, RefusedFileError):
                raise
            found[code] = error
    return found


@dataclass(frozen=True)
class _CohortFacts:
    """What `SetData` takes from a cohort's arrays. It is stored apart, so that an unchanged cohort is not loaded."""

    shape: DraftShape
    is_cube: bool
    games: Games
    unknown_cards: str | None
    is_stray: bool


@dataclass(frozen=True)
class _SetReader:
    """Reads one set from the warehouse and its prior files. Its cohort is stored until its own data changes."""

    connection: Connection
    home: Home
    settings: Settings
    set_code: str
    prior_paths: Sequence[Path] | None

    @property
    def source(self) -> str:
        return self.settings.source_of(self.set_code)

    @property
    def folder(self) -> Path:
        return self.home.stages / folder_name(self.set_code)

    @cached_property
    def files(self) -> PriorFiles:
        files = PriorFiles.of(self.home, self.settings, self.set_code, self.prior_paths)
        printed = self.connection.execute(query("cohort/printed_names"), {"set_code": self.source})
        return replace(files, aliases={**dict(printed.fetchall()), **files.aliases})

    @cached_property
    def cards(self) -> SetCards:
        return read_cards(self.connection, self.set_code, self.settings, self.files.tabled_names)

    @cached_property
    def priors(self) -> Priors:
        return self.files.read(self.cards.cards, self.cards.listed)

    def selection(self) -> Selection:
        return read_selection(self.connection, self.set_code, self.settings, self.cards)

    def cohort(self, selection: Selection) -> Stored[Cohort]:
        return cached(
            self.folder / "cohort", _read_cohort, selection, self.priors, connection=self.connection
        )

    def screen(self) -> None:
        def read() -> Cohort:
            statistics.select_cohort(self.connection, self.settings)
            return self.cohort(self.selection()).load()

        limit = self.settings.cards.max_unknown_share
        screen(self.connection, self.set_code, self.source, read, limit, self.settings.calibration.threads)

    def data(self, live_run_id: str | None, hints: Sequence[str]) -> SetData:
        selection = self.selection()
        cohort = self.cohort(selection)
        facts = cached(self.folder / "data", _facts, cohort, self.settings.cards.max_unknown_share).load()
        priors = self.priors
        logged_priors = priors
        if self.cards.former_cards:
            logged_priors = self.files.read(self.cards.logged_cards, self.cards.listed)
        if facts.is_cube:
            priors = priors.without_rarities()
            logged_priors = logged_priors.without_rarities()
        return SetData(
            set_code=self.set_code,
            cohort=cohort,
            shape=facts.shape,
            is_cube=facts.is_cube,
            priors=priors,
            logged_priors=logged_priors,
            games=facts.games,
            win_rates=_win_rates(self.cards, priors),
            has_game_files=bool(self.cards.games_in_hand.any() or len(facts.games.played)),
            summary=selection.summary,
            prior_files=self.files.digest,
            aliases=self.files.aliases,
            unknown_cards=facts.unknown_cards,
            is_stray=facts.is_stray,
            withdrawn=self._withdrawn(live_run_id) if live_run_id else frozenset(),
            hints=(*hints, *self._screening_hints()),
        )

    def _withdrawn(self, live_run_id: str) -> frozenset[str]:
        """Give the drafts that the live run trusted, and that have since been unloaded or screened out."""
        trusted: list[str] = []
        for table in TRUSTED_TABLES:
            trusted += read_draft_ids(self.home, live_run_id, table) or ()
        return frozenset(screening.withdrawn(self.connection, trusted))

    def _screening_hints(self) -> list[str]:
        sql = "SELECT count(*) FROM screened_drafts WHERE set_code = ? AND NOT is_kept"
        screened = scalar(self.connection, sql, [self.source])
        return (
            [f"Drafts screened out: {screened:,}; the table screened_drafts lists them."] if screened else []
        )


def _read_cohort(selection: Selection, priors: Priors, *, connection: Connection) -> Cohort:
    """Read a set's cohort. With no drafts of its own shape, its priors say what that shape is."""
    cohort = load_cohort(connection, selection)
    if not len(cohort.drafts):
        logged = next((group.drafts.shape for group in cohort.other_shapes), None)
        is_tabled_cube = not (logged or cohort.listed) and priors.table and priors.table.is_cube(cohort.cards)
        is_cube = cohort.is_cube or bool(is_tabled_cube)
        cohort = replace(cohort, drafts=Drafts.none(priors.shape(logged)), is_cube=is_cube)
    priors.check(cohort.is_cube)
    return cohort


def _facts(cohort: Cohort, max_unknown_share: float) -> _CohortFacts:
    unknown_cards = _too_many_unknown_cards(cohort, max_unknown_share)
    drafts = sum(len(group.drafts) for group in cohort.groups)
    return _CohortFacts(
        shape=cohort.drafts.shape,
        is_cube=cohort.is_cube,
        games=_games(cohort),
        unknown_cards=unknown_cards,
        is_stray=bool(unknown_cards) and drafts < FEWEST_DRAFTS and not cohort.listed,
    )


def _win_rates(cards: SetCards, priors: Priors) -> tuple[WinRates, ...]:
    names = [card.name for card in cards.cards]
    counts = {
        "game files": (cards.games_in_hand, cards.wins_in_hand),
        "17Lands export": (priors.reviews.games_in_hand, priors.reviews.wins_in_hand),
    }
    return tuple(
        WinRates(source, dict(zip(names, zip(games.tolist(), wins.tolist(), strict=True), strict=True)))
        for source, (games, wins) in counts.items()
    )


def _games(cohort: Cohort) -> Games:
    picks = cohort.drafts.picks
    is_usable = (picks != NO_CARD).all(1) & ~cohort.is_holdout
    built = cohort.played[cohort.played.draft != NO_DRAFT]
    built = built[is_usable[built.draft]]
    built = built[np.argsort(-built.games, kind="stable")]
    built = built[np.unique(built.draft, return_index=True)[1]]
    # A deck's row among the drafts changes whenever one is added.
    played = replace(cohort.played, draft=np.full(len(cohort.played), NO_DRAFT))
    return Games(played, picks[built.draft], built.cards)


def _too_many_unknown_cards(cohort: Cohort, limit: float) -> str | None:
    """Say why a set has too many unknown cards to be calibrated. If it has not, warn of the cards that lack facts."""
    code = cohort.set_code
    unknown = cohort.unknown_cards
    if cohort.unknown_share <= limit:
        spells = (card for card in cohort.cards if card.is_known and not card.is_land)
        bare = [card.name for card in spells if not (card.mana_cost or card.oracle_text)]
        if bare:
            log.warning(
                "%s: %d cards, such as %r, have no mana cost or rules text, so the bots know only their colours and "
                "types. Add their Scryfall or MTGJSON file, or run `draftcal run` with a network.",
                *(code, len(bare), bare[0]),
            )
        if cohort.listed and unknown:
            text = "%s: no card file has %d of the list's names, such as %r. Check their spelling."
            log.warning(text, code, len(unknown), unknown[0])
        return None

    wanted = "a Scryfall file that holds the cube's cards"
    if not (cohort.is_cube or cohort.listed):
        wanted = f"the Scryfall or MTGJSON file for {' and '.join(sets_in(cohort.drafts_from or code))}"
    if any(name.lower().startswith("arena") for name in unknown):
        wanted += ", and 17Lands' cards.csv for Arena's ids,"
    return (
        f"{code} cannot be calibrated: {len(unknown)} unknown cards, such as {unknown[0]!r}, make up "
        f"{cohort.unknown_share:.0%} of its {'list' if cohort.listed else 'picks'}, and "
        f"cards.max_unknown_share is {limit:.0%}. "
        f"Add {wanted} to data/raw, or run `draftcal run` with a network. "
        "The table unknown_cards lists them."
    )


def _warn_of_empty_cohorts(connection: Connection, known: set[str]) -> None:
    sql = "SELECT set_code FROM sets WHERE drafts > 0 AND counted_drafts = 0 ORDER BY ALL"
    for (code,) in connection.execute(sql).fetchall():
        if code not in known:
            log.warning(
                "%s is not calibrated. %s", printable(code), read_summary(connection, code).description
            )


def _unknown_sets(connection: Connection, settings: Settings, rated: set[str]) -> list[str]:
    """Name each [sets.X] of the settings for which there are no drafts, cards or ratings."""
    listed = connection.execute("SELECT DISTINCT set_code FROM cards").fetchall()
    known = {*rated, *settings.download.sets, *(code for (code,) in listed)}
    sentences = []
    for code in settings.sets:
        source = settings.source_of(code)
        if source in known:
            continue
        if source == code:
            fault = f"draftcal.toml has [sets.{code}], but there is no such set"
        else:
            fault = f"draftcal.toml: drafts_from of {code} names no set"
        sentences.append(printable(f"{fault}; {did_you_mean(source, known)}"))
    return sentences
