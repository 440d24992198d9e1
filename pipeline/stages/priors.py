"""What a set starts from before its logs: the reviews and card tables that it remembers, and its packs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import Boosters, Drafts, DraftShape, Floats
from pipeline.calibration.card_table import CardTable
from pipeline.calibration.pick_stats import PickNumbers
from pipeline.cards.boosters import read_open_rates
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import ReviewPriors, read_priors, read_review
from pipeline.errors import DraftcalError, SettingsError
from pipeline.home import Home, folder_name, sets_in
from pipeline.settings import SetSettings, Settings
from pipeline.stages.cache import digest_of

ENOUGH_PACKS = 3000  # logged ones, from which none are made up
PACK_SETTINGS = {"seats", "pack_size", "cards_per_pick", "open_rates", "boosters"}


def remembered_priors(home: Home, set_code: str) -> list[Path]:
    return sorted((home.priors / folder_name(set_code)).glob("*.csv"))


def remember_priors(home: Home, set_code: str, files: Sequence[Path]) -> None:
    """Make `files` the set's priors, in place of any earlier ones."""
    contents = [*map(Path.read_bytes, files)]
    with atomic_write(home.priors / folder_name(set_code)) as folder:
        folder.mkdir()
        for content in contents:
            (folder / f"prior-{digest_of(content)[:12]}.csv").write_bytes(content)


def card_named(index: CardIndex, name: str, section: str) -> int:
    """Find a card that a set's settings name."""
    try:
        return index.require(name)
    except DraftcalError as error:
        raise SettingsError(f"draftcal.toml, under the set's {section}: {error}") from error


@dataclass(frozen=True)
class PriorFiles:
    """A set's reviews and card tables, and what its settings state of its packs."""

    paths: tuple[Path, ...]
    own: SetSettings
    aliases: dict[str, str]
    boosters: Path | None  # an MTGJSON set file

    @classmethod
    def of(cls, home: Home, settings: Settings, set_code: str, paths: Sequence[Path] | None) -> Self:
        """Gather these files or, with None, those that the set remembers."""
        own = settings.for_set(set_code)
        if (
            boosters := home.root / Path(own.boosters).expanduser() if own.boosters else None
        ) and not boosters.is_file():
            raise SettingsError(
                f"draftcal.toml: the boosters of {set_code} are to be in {boosters}, which is no file."
            )
        files = remembered_priors(home, set_code) if paths is None else paths
        return cls(tuple(files), own, settings.cards.aliases, boosters)

    @property
    def digest(self) -> str:
        stated = self.own.model_dump(include=PACK_SETTINGS, exclude_defaults=True)
        contents = sorted(path.read_bytes() for path in (*self.paths, self.boosters) if path)
        return digest_of(*contents, *filter(None, [stated]))

    @property
    def tabled_names(self) -> list[str]:
        """List the names in the card tables, which say better than a card file what is in the packs."""
        return [name for review in map(read_review, self.paths) if review.table for name in review.names]

    def read(self, cards: Sequence[Card]) -> "Priors":
        index = CardIndex(cards, self.aliases)
        reviews, rates, size = read_priors(self.paths, index), np.full(len(cards), np.nan), None
        if self.boosters:
            by_name, size = read_open_rates(self.boosters)
            for name, rate in by_name.items():
                if (c := index.find(name)) is not None:
                    rates[c] = np.nan_to_num(rates[c]) + rate
        for name, rate in self.own.open_rates.items():
            rates[card_named(index, name, "open_rates")] = rate
        table = CardTable(**reviews.table) if reviews.table else None
        return Priors(tuple(cards), reviews, table, self.own, rates, round(size) if size else None)


@dataclass(frozen=True)
class Priors:
    """A set's prior files, read for its cards."""

    cards: tuple[Card, ...]
    reviews: ReviewPriors
    table: CardTable | None
    own: SetSettings
    stated_rates: Floats  # copies in a pack; NaN where none is stated
    booster_size: int | None

    @property
    def shape(self) -> DraftShape:
        """Give the shape of a set that has no logs: what is stated, or else what its table shows."""
        own, shape = self.own, self.table.shape(self.cards) if self.table else DraftShape()
        size = own.pack_size or (shape.pack_size if self.table else self.booster_size or shape.pack_size)
        return DraftShape(
            size, own.seats or shape.pod_size, cards_per_pick=own.cards_per_pick or shape.cards_per_pick
        )

    def table_shape(self, drafts: Drafts) -> DraftShape:
        """Give the shape of the table's drafts, which is the set's own unless only one of them is Pick-Two."""
        assert self.table
        is_alike = self.table.is_pick_two == (drafts.shape.cards_per_pick == 2)
        return drafts.shape if is_alike else self.table.shape(self.cards)

    def targets(self, drafts: Drafts, logged: PickNumbers) -> PickNumbers:
        """Pool the logs' pick numbers with the table's, if those are of the same shape."""
        if self.table and self.table_shape(drafts) == drafts.shape:
            return logged.pooled(self.table.pick_numbers(self.cards))
        return logged

    def made_boosters(self, shape: DraftShape, is_cube: bool) -> Boosters | None:
        """Make packs from the stated rates, and the table's for the other cards. None if there are neither."""
        is_stated = ~np.isnan(self.stated_rates)
        if self.table:
            rates = self.table.open_rates(self.cards, self.table.shape(self.cards))
        elif is_stated.any():
            by_rarity = Boosters.by_rarity(self.cards, shape).by_round[0]
            rates = np.bincount(by_rarity.ravel(), minlength=len(self.cards)).astype(float)
        else:
            return None
        rest = max(shape.pack_size - np.nansum(self.stated_rates), 0) / max(rates[~is_stated].sum(), 1e-9)
        if not (rates := np.where(is_stated, self.stated_rates, rest * rates)).any():
            raise SettingsError("draftcal.toml: the set's open_rates leave no card to be opened.")
        return Boosters.by_rates(self.cards, rates, shape, is_cube)

    def boosters(self, drafts: Drafts, set_code: str, is_cube: bool) -> Boosters:
        """Give the packs that the drafts opened, and made ones beside them while those are few."""
        logged = boosters_in(drafts, set_code, is_cube)
        if logged and len(logged.by_round[0]) >= ENOUGH_PACKS:
            return logged
        made = self.made_boosters(drafts.shape, is_cube)
        if not (logged and made) or len(sets_in(set_code)) > 1:
            return logged or made or Boosters.by_rarity(self.cards, drafts.shape)
        packs = np.concatenate([logged.by_round[0], made.by_round[0]])[:ENOUGH_PACKS]
        return replace(logged, by_round=(packs,) * drafts.shape.rounds)


def boosters_in(drafts: Drafts, set_code: str, is_cube: bool) -> Boosters | None:
    """Give the packs that the drafts opened, or None if none was seen whole."""
    return Boosters.opened_in(drafts, is_cube or len(sets_in(set_code)) == 1, is_cube)
