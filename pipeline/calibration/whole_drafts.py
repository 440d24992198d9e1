"""Calibrates what players notice of whole drafts: duplicates, straying into more colours, and what gets passed."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, Flags, Floats, Pods
from pipeline.bots.kernels import slices
from pipeline.bots.model import BotModel
from pipeline.calibration import pools
from pipeline.calibration.accuracy import mean_by_draft
from pipeline.calibration.pick_stats import PickNumbers

FEWEST_DRAFTS = 500  # with fewer, the humans' figures are mostly noise
MOST_SEATS = 8000  # that a round's figures are read from
STANDARD_ERRORS = 1.5  # of the simulation, within which a gap is left alone
LONGEST_STEP = 1.0

# The step in a statistic's parameter, for a unit of log(human / bot). Each closes about two thirds of a gap.
SEAT_FIELDS = {  # the field of the population that each statistic moves, and its limits
    "duplicates": ("duplicate", -5, 2),
    "straying": ("many_colors", -2, 2),
    "rares_taken": ("rare_bonus", -2, 2),
    "strength_given_up": ("sharpening", -0.5, 2),
}
SEAT_GAINS = {"duplicates": 6.0, "straying": 1.8, "rares_taken": 2.0, "strength_given_up": -2.5}
FIELD_GAINS = {
    "rares_passed": 12.0,
    "strength_seen_late": -35.0,
    "strength_seen_trend": -40.0,
    "rares_seen_trend": -4.0,
}


@dataclass(frozen=True)
class WholeDrafts:
    """Measures whole drafts in the same way for humans and for bots. docs/method.md defines the statistics."""

    bot: BotModel
    strength: Floats
    is_top_ten: Flags
    is_unseen: Flags  # the turns whose packs the logs mostly lack, as some sources lack the first

    @classmethod
    def of(cls, bot: BotModel, humans: Drafts, numbers: PickNumbers) -> Self:
        is_unseen = (humans.packs[:, :, 0] == NO_CARD).sum(0) > len(humans) / 2
        return cls(bot, pools.strength(numbers.apn, humans.shape), numbers.is_top_ten, is_unseen)

    def measure(self, drafts: Drafts) -> dict[str, tuple[float, float]]:
        """Give each statistic's mean and standard error. Drafts with a missing pick are left out."""
        whole = np.flatnonzero((drafts.picks != NO_CARD).all(1))
        batches = [
            self._sums(drafts[whole[rows]]) for rows in slices(max(len(whole), 1), pools.DRAFTS_AT_ONCE)
        ]
        statistics = {}
        for name in batches[0]:
            values = np.concatenate([batch[name][0] for batch in batches])
            counts = np.concatenate([batch[name][1] for batch in batches])
            statistics[name] = mean_by_draft(values, counts, drafts.weights[whole])
        return statistics

    def _sums(self, drafts: Drafts) -> dict[str, tuple[Floats, Floats]]:
        """Give each statistic's numerator and denominator in each draft."""
        features = self.bot.features
        shape = drafts.shape
        ones = np.ones(len(drafts))
        seen = replace(drafts, packs=np.where(self.is_unseen[:, None], NO_CARD, drafts.packs))
        on_offer = pools.look_up(self.strength.astype(np.float32), seen.packs)
        rares = pools.rares_left(seen, features)
        best = on_offer.max(2)
        total = on_offer.sum(2, dtype=float)
        taken = pools.look_up(self.strength, drafts.picks)
        third = 3 * (shape.pick_numbers - 1) // shape.picks_per_round
        is_first = shape.pack_numbers == 1
        is_last = shape.pack_numbers == shape.rounds
        return {
            "rares_passed": (rares.sum(1), ones),
            "best_cards_passed": pools.best_cards_taken(drafts, self.is_top_ten),
            "duplicates": (pools.duplicates(drafts.picks, features), ones),
            "straying": (pools.color_shares(drafts.picks, features, self.strength)[:, 3:].sum(1), ones),
            "rares_taken": (pools.look_up(features.is_rare, drafts.picks).sum(1), ones),
            "strength_given_up": (np.maximum(best - taken, 0).sum(1), ones),
            "strength_seen_late": (best @ (third == 2), best @ (third == 1)),
            "strength_seen_trend": (total @ is_last, total @ is_first),
            "rares_seen_trend": (rares @ is_last, rares @ is_first),
        }


class WholeDraftAdjuster:
    """Moves a few parameters until the cohort's seats in a pod have drafts like the humans'.

    Some statistics are a seat's own doing. The others depend on the rest of the pod, so only the field's bots,
    who stand for the humans' neighbours, are moved for those.
    """

    def __init__(self, bot: BotModel, humans: Drafts, numbers: PickNumbers, is_field: bool) -> None:
        self.statistics = WholeDrafts.of(bot, humans, numbers)
        self.is_field = is_field
        self.humans = self.statistics.measure(humans)

    def steps(self, pods: Pods) -> dict[str, float]:
        """Give the step for each statistic, which is 0 if its gap is within the simulation's noise."""
        if self.is_field:
            drafts = pods.first(MOST_SEATS).drafts(slice(1))
            gains = SEAT_GAINS | FIELD_GAINS
        else:  # among equals, a seat is offered less than the humans were, so only these two compare
            drafts = pods.first(MOST_SEATS // pods.shape.pod_size).drafts()
            gains = {name: SEAT_GAINS[name] for name in ("duplicates", "straying")}
        steps = dict.fromkeys(SEAT_GAINS | FIELD_GAINS, 0.0)
        for name, (mean, se) in self.statistics.measure(drafts).items():
            human = self.humans[name][0]
            if name in gains and human > 0 and mean > 0 and abs(human - mean) > STANDARD_ERRORS * se:
                steps[name] = float(np.clip(gains[name] * np.log(human / mean), -LONGEST_STEP, LONGEST_STEP))
        return steps

    def moved_seat(self, bot: BotModel, steps: dict[str, float]) -> BotModel:
        """Move a cohort bot's population."""
        assert bot.population
        moved: dict[str, Any] = {
            field: float(np.clip(getattr(bot.population, field) + steps[name], low, high))
            for name, (field, low, high) in SEAT_FIELDS.items()
        }
        return replace(bot, population=replace(bot.population, **moved))

    def moved_field(self, bot: BotModel, steps: dict[str, float]) -> BotModel:
        """Move what the field gives for rares and for strong cards, late in a pack and late in the draft."""
        is_rare = bot.features.is_rare
        strength = self.statistics.strength - np.median(self.statistics.strength)
        old = bot.ratings
        late_pack = steps["rares_passed"] * is_rare + steps["strength_seen_late"] * strength
        late_draft = steps["strength_seen_trend"] * strength + steps["rares_seen_trend"] * is_rare
        # A card's value at the pick where it usually goes stays the same, which about keeps its ALSA
        rating = old.rating + late_pack * (self.statistics.strength - 0.5)
        moved = replace(
            old, rating=rating, late_pack=old.late_pack + late_pack, late_draft=old.late_draft + late_draft
        )
        return replace(bot, ratings=moved)
