"""Calibrates and grades one set's files. Every score is of a text, read as its simulator would."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.model import BotModel
from pipeline.bots.scorer import predict
from pipeline.calibration.calibrate import PodSimulator, Stream
from pipeline.calibration.pick_stats import PickStats
from pipeline.calibration.targets import shrunk
from pipeline.errors import RefusedFileError
from pipeline.exports.baseline import ExportMetrics, HumanBaseline
from pipeline.exports.format import ExportedSet, ParsedRatings, SimulatorFormat, predict_rule
from pipeline.exports.ordering import ExternalBot, calibrate_order, evenly_spaced
from pipeline.progress import progress

SCORING_PODS = 10_000


@dataclass(frozen=True)
class GradedFile:
    parsed: ParsedRatings
    metrics: ExportMetrics


@dataclass(frozen=True)
class ExportCalibrator:
    exported: ExportedSet
    bot: BotModel  # as published, for the pod that the files are to imitate
    cohort_bot: BotModel  # the skilled pod's, as calibrated
    rarity_adjustment: Floats
    baseline: HumanBaseline
    simulator: PodSimulator

    def unit_ratings(self, format_: SimulatorFormat) -> Floats:
        """Calibrate a rating from 0 to 1 for each card, under the format's pick rule."""
        start = self.target_apn + np.nan_to_num(self.rarity_adjustment)
        with progress(f"{self.exported.set_code}: calibrating for {format_.simulator}'s bot", 1) as advance:
            return calibrate_order(
                self._external(format_), self.target_apn, start, self.baseline.sample, advance
            )

    def calibrated(self, format_: SimulatorFormat) -> str:
        return format_.write(self.exported, self.unit_ratings(format_))

    def in_apn_order(self, format_: SimulatorFormat) -> str:
        """Write the file that the training humans' APN gives with no calibration."""
        return format_.write(self.exported, evenly_spaced(self.human_apn))

    def grade(self, format_: SimulatorFormat, text: str) -> GradedFile:
        parsed = format_.read(self.exported, text)
        external = self._external(format_)
        if len(parsed.unrated) == sum(not card.is_basic_land for card in self.exported.cards):
            name, reason = next(iter(parsed.unrated.items()), ("", ""))
            raise RefusedFileError(
                f"{format_.simulator} would rate no card of {self.exported.set_code} from it "
                f"({(*parsed.notes, f'{name}: {reason}')[0]}). Check --set and --format."
            )
        metrics = self.baseline.score(
            external.draft(parsed.native_ratings, self._scoring_pods, Stream.EXPORT_SCORE),
            lambda drafts: predict_rule(external.rule, parsed.native_ratings, drafts),
            self.bot,
        )
        return GradedFile(parsed, metrics)

    def grade_own_bot(self) -> ExportMetrics:
        return self.baseline.score(
            self.simulator.draft(self.bot, Stream.EXPORT_SCORE, pods=self._scoring_pods),
            lambda drafts: predict(self.bot, drafts, threads=self.simulator.threads).best_cards,
            self.bot,
        )

    @cached_property
    def human_apn(self) -> Floats:
        """Give the training humans' APN, filled out by the calibrated bot's for cards that they seldom took."""
        return shrunk(self.baseline.apn, self.baseline.times_picked, self._cohort_apn)

    @cached_property
    def target_apn(self) -> Floats:
        """Give the humans' APN, moved as far as overrides, blends or the choice of pod move each card."""
        if np.array_equal(self.bot.ratings.to_vector(), self.cohort_bot.ratings.to_vector()):
            return self.human_apn
        moved = self.human_apn + self._apn_of(self.bot) - self._cohort_apn
        return np.clip(moved, 1, self.simulator.boosters.shape.picks_per_round)

    @cached_property
    def _cohort_apn(self) -> Floats:
        return self._apn_of(self.cohort_bot)

    def _apn_of(self, bot: BotModel) -> Floats:
        """Simulate each card's APN. One that is never opened gets that of cards rated like it."""
        pods = self.simulator.draft(bot, Stream.EXPORT_TARGET, pods=self._scoring_pods // 2)
        apn = PickStats.of_pods(pods, len(bot.features)).apn
        rating = bot.ratings.rating
        is_taken = ~np.isnan(apn)
        return np.where(is_taken, apn, np.interp(-rating, np.sort(-rating[is_taken]), np.sort(apn[is_taken])))

    @property
    def _scoring_pods(self) -> int:
        return min(self.simulator.pods, SCORING_PODS)

    def _external(self, format_: SimulatorFormat) -> ExternalBot:
        exported = self.exported
        return ExternalBot(
            format_.rule(exported.cards),
            lambda unit_ratings: format_.read(exported, format_.write(exported, unit_ratings)).native_ratings,
            self.simulator,
            np.array([*map(format_.bonus, exported.cards)]),
        )
