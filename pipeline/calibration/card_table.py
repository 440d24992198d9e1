"""What a 17Lands card table says of a draft: its shape, how often each card is opened, and the pick numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from pipeline.bots.drafts import DraftShape, Flags, Floats
from pipeline.calibration.pick_stats import PickNumbers
from pipeline.cards.card import Card

FEWEST_PAIRED = 20  # cards with both figures, from which the table's own relation of ATA to ALSA is read
USUAL_SLOPE = 1.5  # picks of ATA for each pick of ALSA
WORTH = 60  # the cohort's picks that a table's figure is worth at most, since the table is of other drafters
LAST_PICK_GAP = 1.3  # picks between the end of a pack and the ATA of the cards that go last
GAMES_A_PICK = 2.3  # with it in hand, for a card that always makes the deck
TYPICAL_PICKS = {"common": 1000, "uncommon": 350, "rare": 130, "mythic": 65}  # for a table with no counts
UNUSUAL = 2.0  # the factor by which a rough count must differ from its rarity's to be believed


@dataclass(frozen=True)
class CardTable:
    """A table's columns, for each card of a set. NaN is a figure that it lacks."""

    ata: Floats
    alsa: Floats
    times_picked: Floats
    times_seen: Floats
    games_in_hand: Floats

    @property
    def is_listed(self) -> Flags:
        return ~np.isnan(self.ata) | ~np.isnan(self.alsa)

    @property
    def is_pick_two(self) -> bool:
        """Tell whether two cards go at each pick, so that no card lasts beyond about the seventh."""
        return bool(np.nanmax(self.apn) < 7.5)

    @property
    def apn(self) -> Floats:
        """Give the ATA or, for a card that lacks it, the ATA that goes with its ALSA."""
        return np.where(np.isnan(self.ata), self._ata_by_alsa(), self.ata)

    def _ata_by_alsa(self) -> Floats:
        """Estimate each card's ATA from a rising line through the cards that have both figures.

        The cards that lack an ATA are often the best or the worst, so the line must go on beyond the others. It starts
        from a card that is always taken first, which has 1 for both, and ends by rising a pick for each pick of ALSA.
        """
        is_paired = ~np.isnan(self.ata + self.alsa)
        if is_paired.sum() < FEWEST_PAIRED:
            return 1 + USUAL_SLOPE * (self.alsa - 1)
        alsa, groups, sizes = np.unique(self.alsa[is_paired], return_inverse=True, return_counts=True)
        rising = isotonic_regression(np.bincount(groups, self.ata[is_paired]) / sizes, weights=sizes)
        starts = rising.blocks[:-1]
        centres = np.add.reduceat(alsa * sizes, starts) / rising.weights
        within = np.interp(self.alsa, [1, *centres], [1, *rising.x[starts]])
        return within + np.maximum(self.alsa - centres[-1], 0)

    def picks(self, cards: Sequence[Card]) -> Floats:
        """Give the times that each card was picked, or else estimate them from its games, or else from its rarity."""
        lateness = (self.apn - 1) / max(np.nanquantile(self.apn, 0.98) - 1, 1)
        from_games = self.games_in_hand / GAMES_A_PICK * (1 + np.exp(6 * (lateness - 0.72)))
        counted = np.where(np.isnan(self.times_picked), from_games, self.times_picked)
        typical = np.array([TYPICAL_PICKS.get(card.rarity, TYPICAL_PICKS["common"]) for card in cards])
        scale = np.nanmedian(counted / typical) if not np.isnan(counted).all() else 1
        return np.where(self.is_listed, np.where(np.isnan(counted), scale * typical, counted), 0)

    def cards_a_pack(self, cards: Sequence[Card]) -> float:
        """Estimate how many of a pack's cards the table lists, which leaves out basic lands.

        Each drafter takes a card at every pick, so the mean pick number of all cards taken is the pack's middle.
        """
        picks = 2 * np.average(np.nan_to_num(self.apn), weights=self.picks(cards)) - 1
        per_pick = 2 if self.is_pick_two else 1
        is_rough = np.isnan(self.times_picked[self.is_listed]).mean() > 0.5
        if is_rough:  # so ask the latest cards too
            picks = (picks + np.sort(self.apn[self.is_listed])[-2:].mean() + LAST_PICK_GAP / per_pick) / 2
        return float(per_pick * picks)

    def shape(self, cards: Sequence[Card]) -> DraftShape:
        """Infer the draft's shape. A pack that is a fraction over a whole number of cards may hold a basic land."""
        size = max(int(np.ceil(self.cards_a_pack(cards) - 0.25)), 2)
        return DraftShape(size + size % 2, 4, cards_per_pick=2) if self.is_pick_two else DraftShape(size)

    def open_rates(self, cards: Sequence[Card], shape: DraftShape) -> Floats:
        """Estimate the copies of each card in a pack. Basic lands fill what the table's cards leave."""
        counts = self.picks(cards)
        is_listed = self.is_listed
        is_exact = ~np.isnan(self.times_picked)
        if (~np.isnan(self.times_seen + self.alsa))[is_listed].mean() > 0.5:
            opened = self.times_seen / _seats_reached(self.alsa, shape)
            counts = np.where(
                np.isnan(opened), counts * np.nansum(opened) / counts[~np.isnan(opened)].sum(), opened
            )
            is_exact |= ~np.isnan(opened)
        rarities = np.array([card.rarity for card in cards])
        for rarity in np.unique(rarities[is_listed]):
            is_alike = is_listed & (rarities == rarity)
            usual = np.median(counts[is_alike])
            is_usual = is_alike & ~is_exact & (counts < UNUSUAL * usual) & (usual < UNUSUAL * counts)
            counts[is_usual] = usual
        counts = np.where(is_listed, np.maximum(counts, 1e-3 * counts.max()), 0)
        is_basic = np.array([card.is_basic_land for card in cards]) & ~is_listed
        basics = np.clip(shape.pack_size - self.cards_a_pack(cards), 0, 1) * is_basic.any()
        basics *= basics > 0.25
        return counts * (shape.pack_size - basics) / counts.sum() + is_basic * basics / max(is_basic.sum(), 1)

    def is_cube(self, cards: Sequence[Card]) -> bool:
        """Tell whether rares are picked about as often as the other cards, as only in a cube."""
        is_rare = np.array([card.is_rare for card in cards])
        picks = self.picks(cards)
        rares = picks[self.is_listed & is_rare]
        others = picks[self.is_listed & ~is_rare]
        return bool(len(rares) and len(others) and np.median(rares) > 0.7 * np.median(others))

    def pick_numbers(self, cards: Sequence[Card]) -> PickNumbers:
        """Give the loop's targets, each weighted by its sample."""
        picks = self.picks(cards)
        sightings = np.where(np.isnan(self.times_seen), picks * self.alsa, self.times_seen)

        def worth(counts: Floats, most: float) -> Floats:
            return np.nan_to_num(counts * most / (counts + most))

        alsa_weight = worth(sightings * (self.alsa > 0), 4 * WORTH)
        apn_weight = worth(picks, WORTH)
        return PickNumbers(self.apn, apn_weight, self.alsa, alsa_weight, picks, self.ata, apn_weight)


def _seats_reached(alsa: Floats, shape: DraftShape) -> Floats:
    """Estimate how many seats see an opened card, from its ALSA, if its chance of being taken rises with each pick."""
    picks = np.arange(1, shape.picks_per_round + 1)
    hazards = 1 / (1 + np.exp(-(np.linspace(6, -8, 80)[:, None] + 3 * picks / len(picks))))
    survival = np.cumprod(1 - hazards, axis=1) / (1 - hazards)
    seats = survival[:, : shape.pod_size].sum(1)
    return np.interp(alsa, survival @ np.minimum(picks, shape.pod_size) / seats, seats)
