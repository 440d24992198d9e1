"""A user's wishes for one set: corrected roles and archetypes before the fit, overrides after calibration."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, Strategy
from pipeline.bots.model import Bot, Tier
from pipeline.bots.simd import LANES
from pipeline.calibration.matching import FIRST_SEAT, PodSimulator
from pipeline.calibration.pick_stats import PickStats
from pipeline.calibration.solve import PodResult, Solution
from pipeline.cards.card import PAIRS
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import ReviewPriors
from pipeline.errors import DraftcalError, SettingsError
from pipeline.settings import Override, SetSettings
from pipeline.stages.calibrate.blend import Blend

MOST_ARCHETYPES = LANES - len((*PAIR_STRATEGIES, MANY_COLORS))
SIGHTINGS_THAT_DECIDE = 100  # from here on, a card's prior hardly moves its rating


@dataclass(frozen=True)
class Tailoring:
    """SetSettings, with cards as indexes."""

    roles: Mapping[int, tuple[str, ...]]
    archetypes: tuple[Strategy, ...]
    cards: Mapping[int, Override]
    pairs: Mapping[str, Override]

    @classmethod
    def of(cls, settings: SetSettings, index: CardIndex) -> Self:
        def place(name: str, section: str) -> int:
            try:
                return index.require(name)
            except DraftcalError as error:
                raise SettingsError(f"draftcal.toml, under the set's {section}: {error}") from error

        if len(settings.archetypes) > MOST_ARCHETYPES:
            raise SettingsError(
                f"draftcal.toml: a set can have {MOST_ARCHETYPES} archetypes at most. Remove some."
            )
        if wrong := [colors for colors in settings.pairs if colors not in PAIRS]:
            raise SettingsError(f"draftcal.toml: {wrong[0]} is not a pair. Use one of {', '.join(PAIRS)}.")
        return cls(
            roles={place(name, "roles"): roles for name, roles in settings.roles.items()},
            archetypes=tuple(
                Strategy(name, plan.colors, tuple(place(card, "archetypes") for card in plan.key_cards))
                for name, plan in settings.archetypes.items()
            ),
            cards={place(name, "cards"): override for name, override in settings.cards.items()},
            pairs=settings.pairs,
        )

    def publish(
        self, result: PodResult, blend: Blend | None, solution: Solution, simulator: PodSimulator, pod: str
    ) -> PodResult:
        """The pod with the blend and then the overrides in, and its APN measured again if either applies."""
        if not (blend or self.cards or self.pairs):
            return result
        bot, pods = (
            self._overridden(blend.apply(result.bot) if blend else result.bot),
            simulator.iteration.pods,
        )
        if pod == "field":
            seat = simulator.draft(bot, pods, (6,), first_seat=solution.fitted).drafts(FIRST_SEAT)
            tally = PickStats.of_drafts(seat, len(bot.features))
        else:
            tally = simulator.tally(bot, pods, (6,))
        return replace(result, bot=bot, bot_apn=tally.apn, bot_apn_se=tally.apn_se)

    def origins(self, humans: PickStats, reviews: ReviewPriors, blend: Blend | None) -> list[str]:
        """What each published rating rests on."""
        origins = []
        for c, (sightings, grade) in enumerate(zip(humans.times_met, reviews.grades, strict=True)):
            prior = "card facts" if np.isnan(grade) else "prior"
            origin = (
                "logs" if sightings >= SIGHTINGS_THAT_DECIDE else f"logs and {prior}" if sightings else prior
            )
            if blend and blend.shift[c]:
                origin = f"{origin}, blended with win rates"
            if override := self.cards.get(c):
                origin = "override" if override.pin is not None else f"{origin}, with an override"
            origins.append(origin)
        return origins

    def _overridden(self, bot: Bot) -> Bot:
        rating, preference = bot.ratings.rating.copy(), bot.ratings.preference.copy()
        for c, override in self.cards.items():
            rating[c] = _applied(override, rating[c])
        for pair, override in self.pairs.items():
            old = preference[PAIRS.index(pair)]  # the pair's archetypes move with it
            preference += (_applied(override, old) - old) * np.array(
                [s.colors == pair for s in bot.features.strategies]
            )
        tiers = None if bot.tiers is None else bot.tiers.copy()
        if tiers is not None:
            tiers[list(self.cards)] = Tier.ORDINARY  # the user's word outranks the rails
        return replace(bot, ratings=replace(bot.ratings, rating=rating, preference=preference), tiers=tiers)


def _applied(override: Override, value: float) -> float:
    return override.pin if override.pin is not None else value + (override.nudge or 0)
