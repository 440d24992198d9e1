"""Where one set's files are calibrated and graded. Every score is of a text, read as its simulator would."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.model import Bot
from pipeline.bots.predict import predict
from pipeline.bots.rules.table import replay_rule
from pipeline.calibration.matching import PodSimulator
from pipeline.calibration.targets import shrunk
from pipeline.errors import RefusedFileError
from pipeline.exports.baseline import ExportMetrics, HumanBaseline
from pipeline.exports.format import ExportedSet, ParsedRatings, SimulatorFormat
from pipeline.exports.ordering import ExternalBot, calibrate_levels, evenly_spaced
from pipeline.progress import progress

SCORING_PODS = 10_000


@dataclass(frozen=True)
class Graded:
    reading: ParsedRatings
    scorecard: ExportMetrics


@dataclass(frozen=True)
class ExportCalibrator:
    subject: ExportedSet
    bot: Bot  # as published, for the pod that the files are to imitate
    cohort_bot: Bot  # the skilled pod's, as calibrated
    rarity_adjustment: Floats
    yardstick: HumanBaseline
    simulator: PodSimulator

    def calibrated(self, format_: SimulatorFormat) -> str:
        subject, start = self.subject, self.aim + np.nan_to_num(self.rarity_adjustment)
        with progress(f"{subject.set_code}: calibrating for {format_.simulator}'s bot", 1) as advance:
            levels = calibrate_levels(self._foreign(format_), self.aim, start, self.yardstick.sample, advance)
        return format_.write(subject, levels)

    def in_apn_order(self, format_: SimulatorFormat) -> str:
        """The file that the training humans' APN gives with no calibration."""
        return format_.write(self.subject, evenly_spaced(self.human_apn))

    def grade(self, format_: SimulatorFormat, text: str) -> Graded:
        reading, foreign = format_.read(self.subject, text), self._foreign(format_)
        if len(reading.unrated) == sum(not card.is_basic_land for card in self.subject.cards):
            name, reason = next(iter(reading.unrated.items()), ("", ""))
            raise RefusedFileError(
                f"{format_.simulator} would rate no card of {self.subject.set_code} from it "
                f"({(*reading.notes, f'{name}: {reason}')[0]}). Check --set and --format."
            )
        scorecard = self.yardstick.score(
            foreign.draft(reading.numbers, self._scoring_pods, (23,)),
            lambda drafts: replay_rule(foreign.rule, reading.numbers, drafts),
            self.bot.features,
        )
        return Graded(reading, scorecard)

    def grade_own_bot(self) -> ExportMetrics:
        return self.yardstick.score(
            self.simulator.draft(self.bot, self._scoring_pods, (23,)),
            lambda drafts: predict(self.bot, drafts, threads=self.simulator.threads).best_cards,
            self.bot.features,
        )

    @cached_property
    def human_apn(self) -> Floats:
        """The training humans' APN, filled out by the calibrated bot's for cards that they seldom took."""
        return shrunk(self.yardstick.apn, self.yardstick.times_picked, self._cohort_apn)

    @cached_property
    def aim(self) -> Floats:
        """The humans' APN, moved as far as overrides, blends or the choice of pod move each card."""
        if np.array_equal(self.bot.ratings.to_vector(), self.cohort_bot.ratings.to_vector()):
            return self.human_apn
        moved = self.human_apn + self._apn_of(self.bot) - self._cohort_apn
        return np.clip(moved, 1, self.simulator.boosters.shape.picks_per_round)

    @cached_property
    def _cohort_apn(self) -> Floats:
        return self._apn_of(self.cohort_bot)

    def _apn_of(self, bot: Bot) -> Floats:
        """A card that is never opened gets the APN of cards rated like it."""
        apn, rating = self.simulator.tally(bot, self._scoring_pods // 2, (22,)).apn, bot.ratings.rating
        is_taken = ~np.isnan(apn)
        return np.where(is_taken, apn, np.interp(-rating, np.sort(-rating[is_taken]), np.sort(apn[is_taken])))

    @property
    def _scoring_pods(self) -> int:
        return min(self.simulator.iteration.pods, SCORING_PODS)

    def _foreign(self, format_: SimulatorFormat) -> ExternalBot:
        subject = self.subject
        return ExternalBot(
            format_.rule(subject.cards),
            lambda levels: format_.read(subject, format_.write(subject, levels)).numbers,
            self.simulator,
        )
