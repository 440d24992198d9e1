"""What a set starts from before its logs: the reviews and card tables that it remembers, and its packs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import NO_CARD, Boosters, Cards, Drafts, DraftShape, Floats
from pipeline.calibration.card_table import CardTable
from pipeline.calibration.direction import check_direction
from pipeline.calibration.pick_stats import PickNumbers
from pipeline.cards.boosters import read_open_rates
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import ReviewPriors, read_priors, read_review
from pipeline.errors import DraftcalError, SettingsError
from pipeline.fingerprint import fingerprint
from pipeline.home import Home, folder_name, sets_in
from pipeline.progress import log
from pipeline.settings import Settings
from pipeline.warehouse.cohort import CubeList

CUBE_PACK = 15
ENOUGH_PACKS = 3000  # logged ones, from which none are made up


def remembered_priors(home: Home, set_code: str) -> list[Path]:
    return sorted((home.priors / folder_name(set_code)).glob("*.csv"))


def remember_priors(home: Home, set_code: str, files: Sequence[Path]) -> None:
    """Make `files` the set's priors, in place of any earlier ones."""
    contents = [*map(Path.read_bytes, files)]
    with atomic_write(home.priors / folder_name(set_code)) as folder:
        folder.mkdir()
        for content in contents:
            (folder / f"prior-{fingerprint(content)[:12]}.csv").write_bytes(content)


def card_named(index: CardIndex, name: str, section: str) -> int:
    """Find a card that a set's settings name."""
    try:
        return index.require(name)
    except DraftcalError as error:
        raise SettingsError(f"draftcal.toml, under the set's {section}: {error}") from error


@dataclass(frozen=True)
class PriorFiles:
    """A set's reviews and card tables, and what its settings state of its packs."""

    paths: tuple[Path, ...] = field(default=(), compare=False)
    boosters: Path | None = field(default=None, compare=False)  # an MTGJSON set file
    stated_shape: Mapping[str, int] = field(default_factory=dict)
    open_rates: Mapping[str, float] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    digest: str = ""  # the fingerprint of the files' contents

    @classmethod
    def of(cls, home: Home, settings: Settings, set_code: str, paths: Sequence[Path] | None) -> Self:
        """Gather these files or, with None, those that the set remembers, or else its source does."""
        own = settings.for_set(set_code)
        boosters = home.root / Path(own.boosters).expanduser() if own.boosters else None
        if boosters and not boosters.is_file():
            raise SettingsError(
                f"draftcal.toml: the boosters of {set_code} are to be in {boosters}, which is no file."
            )
        owner = set_code if (home.priors / folder_name(set_code)).exists() else settings.source_of(set_code)
        files = remembered_priors(home, owner) if paths is None else paths
        files = sorted(files, key=Path.read_bytes)  # so that their names and their order change nothing
        digest = fingerprint([path.read_bytes() for path in (*files, boosters) if path])
        return cls(tuple(files), boosters, own.shape, own.open_rates, settings.cards.aliases, digest)

    @property
    def tabled_names(self) -> list[str]:
        """List the names in the card tables, which say better than a card file what is in the packs."""
        tables = (review for review in map(read_review, self.paths) if review.is_card_table)
        return [name for table in tables for name in table.names]

    def read(self, cards: Sequence[Card], listed: CubeList | None = None) -> "Priors":
        index = CardIndex(cards, self.aliases)
        reviews = read_priors(self.paths, index, bool(listed))
        rates = np.full(len(cards), np.nan)
        size = None
        if listed:
            reviews = replace(reviews, grades=_mean_grades(reviews.grades, listed.grades[: len(cards)]))
        if listed and listed.open_rates is not None and not self.boosters:
            rates = listed.open_rates[: len(cards)].copy()
            size = listed.open_rates.sum()
        if self.boosters:
            by_name, size = read_open_rates(self.boosters)
            for name, rate in by_name.items():
                c = index.find(name)
                if c is not None:
                    rates[c] = np.nan_to_num(rates[c]) + rate
        for name, rate in self.open_rates.items():
            rates[card_named(index, name, "open_rates")] = rate
        table = CardTable(**reviews.table) if reviews.table else None
        return Priors(
            tuple(cards), reviews, table, self.stated_shape, rates, round(size) if size else None, listed
        )


def _mean_grades(one: Floats, other: Floats) -> Floats:
    return np.where(np.isnan(one + other), np.fmax(one, other), (one + other) / 2)


@dataclass(frozen=True)
class Priors:
    """A set's prior files, read for its cards."""

    cards: tuple[Card, ...]
    reviews: ReviewPriors
    table: CardTable | None
    stated_shape: Mapping[str, int]
    stated_rates: Floats  # copies in a pack; NaN where none is stated
    booster_size: int | None
    listed: CubeList | None = None

    def without_rarities(self) -> Self:
        """Give the priors of a cube, in which a card's rarity bears on nothing."""
        return replace(self, cards=tuple(replace(card, rarity="") for card in self.cards))

    def check(self, is_cube: bool) -> None:
        """Refuse a prior that is upside down, and warn of what the files hold that is passed over."""
        for each in self.reviews.matches:
            for grades in each.grades:
                check_direction(each.path.name, grades, self.cards, is_cube)
            for warning in each.warnings:
                log.warning("%s: %s", each.path.name, warning)
        if self.listed:
            check_direction("The list's column of ratings", self.listed.grades, self.cards, is_cube)

    def shape(self, logged: DraftShape | None) -> DraftShape:
        """Give the shape of a set with no drafts of its own shape: what is stated, and else as in its other drafts.

        With none of those, the rest is what its table shows. A cube seats no more than its list can serve.
        """
        if logged:
            usual = replace(logged, cards_left=0) if "pack_size" in self.stated_shape else logged
        elif self.table and not self.listed:
            usual = self.table.shape(self.cards)
        else:
            usual = DraftShape(self.booster_size or (CUBE_PACK if self.listed else DraftShape.pack_size))
        shape = replace(usual, **self.stated_shape)
        if not self.listed or self.listed.open_rates is not None:
            return shape
        size = int(self.listed.copies.sum())
        each = shape.rounds * shape.pack_size
        seats = self.stated_shape.get("pod_size", 2)
        if size < seats * each:
            raise SettingsError(
                f"The cube's list has {size:,} cards, and {seats} seats with {shape.rounds} packs of "
                f"{shape.pack_size} need {seats * each:,}. Add cards, or set a lower seats, pack_size or rounds "
                "under the cube's [sets.NAME] in draftcal.toml."
            )
        return replace(shape, pod_size=min(shape.pod_size, size // each))

    def table_shape(self, own: DraftShape) -> DraftShape:
        """Give the shape of the table's drafts, which is the set's own unless only one of them is Pick-Two.

        Nor is it if the user chose a size of pack that is more than a card from the table's.
        """
        assert self.table
        found = self.table.shape(self.cards)
        if self.listed:  # which has only some of the table's cards, so their mean pick shows no pack's middle
            found = replace(found, pack_size=min(max(found.pack_size, DraftShape.pack_size), CUBE_PACK))
        is_size_chosen = "pack_size" in self.stated_shape or self.listed
        is_resized = is_size_chosen and abs(found.pack_size - own.pack_size) > 1
        is_alike = self.table.is_pick_two == (own.cards_per_pick == 2)
        return own if is_alike and not is_resized else found

    def targets(self, shape: DraftShape, logged: PickNumbers) -> PickNumbers:
        """Pool the logs' pick numbers with the table's, if those are of the same shape."""
        if self.table and self.table_shape(shape) == shape:
            return logged.pooled(self.table.pick_numbers(self.cards))
        return logged

    def made_boosters(self, shape: DraftShape, is_cube: bool) -> Boosters | None:
        """Make packs from the stated rates, and the table's for the other cards. None if there are neither.

        A cube with a list deals it, together with any of these cards that have left it.
        """
        is_stated = ~np.isnan(self.stated_rates)
        if self.listed and is_cube:
            return Boosters.of_cube(np.maximum(self.listed.copies[: len(self.cards)], 1), shape)
        if self.table:
            rates = self.table.open_rates(self.cards, self.table.shape(self.cards))
        elif is_stated.any():
            by_rarity = Boosters.by_rarity(self.cards, shape).by_round[0]
            rates = np.bincount(by_rarity.ravel(), minlength=len(self.cards)).astype(float)
        else:
            return None
        rest = max(shape.pack_size - np.nansum(self.stated_rates), 0) / max(rates[~is_stated].sum(), 1e-9)
        rates = np.where(is_stated, self.stated_rates, rest * rates)
        if not rates.any():
            raise SettingsError("draftcal.toml: the set's open_rates leave no card to be opened.")
        return Boosters.by_rates(self.cards, rates, shape, is_cube)

    def boosters(self, groups: Sequence[Drafts], set_code: str, is_cube: bool) -> Boosters:
        """Give the packs for the first group's shape: the list's, or those opened, with made ones if they are few."""
        drafts = groups[0]
        listed = self.made_boosters(drafts.shape, is_cube) if self.listed else None
        if listed:
            return listed
        if is_cube and any(map(len, groups)):
            is_seen = self.table.is_listed if self.table else np.zeros(len(self.cards), bool)
            for group in groups:
                for cards in (group.packs, group.picks):
                    is_seen[cards[cards != NO_CARD]] = True
            return Boosters.of_cube(is_seen.astype(np.int64), drafts.shape)
        logged = self._opened(groups, set_code)
        if logged and len(logged.by_round[0]) >= ENOUGH_PACKS:
            return logged
        made = self.made_boosters(drafts.shape, is_cube)
        if not (logged and made) or len(sets_in(set_code)) > 1:
            return logged or made or Boosters.by_rarity(self.cards, drafts.shape)
        packs = np.concatenate([logged.by_round[0], made.by_round[0]])[:ENOUGH_PACKS]
        return replace(logged, by_round=(packs,) * drafts.shape.rounds)

    def _opened(self, groups: Sequence[Drafts], set_code: str) -> Boosters | None:
        """Give the first group's packs and, while those are few, the others' of that size. Else resize another's."""
        shape = groups[0].shape
        opened = (boosters_in(group, set_code, False) for group in groups)
        found = [each for each in opened if each]
        alike = [each for each in found if each.shape.pack_size == shape.pack_size]
        if not found or (found[0].shape == shape and len(found[0].by_round[0]) >= ENOUGH_PACKS):
            return next(iter(found), None)

        def packs_of(round_: int) -> Cards:
            packs = [each.by_round[round_ % len(each.by_round)] for each in alike or found[:1]]
            if alike:
                return np.concatenate(packs)[:ENOUGH_PACKS]
            rates = np.bincount(packs[0].ravel(), minlength=len(self.cards)).astype(float)
            return Boosters.by_rates(self.cards, rates, shape).by_round[0]

        if len(sets_in(set_code)) == 1:
            return Boosters(shape, (packs_of(0),) * shape.rounds)
        return Boosters(shape, tuple(map(packs_of, range(shape.rounds))))


def boosters_in(drafts: Drafts, set_code: str, is_cube: bool) -> Boosters | None:
    """Give the packs that the drafts opened, or None if none was seen whole."""
    return Boosters.opened_in(drafts, is_cube or len(sets_in(set_code)) == 1, is_cube)
