"""The overrides stage: the user's blend of win rates, and then their pins and nudges, on a calibration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from pipeline.bots.drafts import Floats
from pipeline.bots.model import BotModel, Tier
from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.blend import FEWEST_CARDS, win_ratings
from pipeline.calibration.calibrate import PodSimulator, cohort_seats, simulator_for
from pipeline.calibration.pick_order import first_pick_scores, pick_scores, towards_apn
from pipeline.calibration.pick_stats import WELL_KNOWN, PickStats, rms
from pipeline.cards.card import PAIRS, Card
from pipeline.cards.names import CardIndex
from pipeline.errors import SettingsError
from pipeline.progress import log
from pipeline.release.runs import Run
from pipeline.settings import Override, Pod, SimulationSettings
from pipeline.stages.assemble import by_pair
from pipeline.stages.cohort import WinRates
from pipeline.stages.config import OverridesConfig
from pipeline.stages.priors import card_named

CLEAR_SHIFT = 1.0  # a card that the blend moves this far against its tier is let off the rails


@dataclass(frozen=True)
class Blend:
    optimise: float
    source: str
    games: Floats  # with each card in hand
    wins: Floats
    gap: Floats  # from the calibrated rating to the one that the win rate speaks for

    @classmethod
    def of(
        cls,
        optimise: float,
        sources: Mapping[str, tuple[Floats, Floats]],
        cards: Sequence[Card],
        rating: Floats,
    ) -> Self | None:
        """Blend from the source of games and wins that has most games, since two may hold the same ones.

        Lands are left alone, since a land's win rate is that of the decks that play it.
        """
        is_spell = np.array([not card.is_land for card in cards], float)
        source = max(sources, key=lambda name: sources[name][0] @ is_spell)
        games, wins = (is_spell * counts for counts in sources[source])
        if np.count_nonzero(games) < FEWEST_CARDS:
            return None
        return cls(optimise, source, games, wins, win_ratings(rating, games, wins) - rating)

    @property
    def shift(self) -> Floats:
        return self.optimise * self.gap

    def apply(self, bot: BotModel) -> BotModel:
        if bot.tiers is not None:
            is_overruled = bot.tiers * self.shift < -CLEAR_SHIFT
            bot = replace(bot, tiers=np.where(is_overruled, Tier.ORDINARY, bot.tiers).astype(np.int8))
        return bot.shifted(self.shift)


def overrides(
    run: Run, config: OverridesConfig, win_rates: Sequence[WinRates], simulation: SimulationSettings
) -> Run:
    """Give a run the bots to publish, with the blend and the overrides, and the figures that follow from them."""
    rated = run.calibrated
    index = CardIndex(rated.cards)
    cards = {card_named(index, name, "cards"): override for name, override in config.cards.items()}
    wrong = [colors for colors in config.pairs if colors not in PAIRS]
    if wrong:
        raise SettingsError(f"draftcal.toml: {wrong[0]} is not a pair. Use one of {', '.join(PAIRS)}.")
    blend = _blend(run, config.optimise, win_rates)
    simulator = simulator_for(run.boosters, simulation)
    fitted = rated.bots["fitted"]
    # A run that was published before has the APN of its earlier overrides.
    changes_apn = blend or cards or config.pairs or run.published

    bots = dict(rated.bots)
    tables = {name: rows for name, rows in run.tables.items() if not name.startswith("blend")}
    ratings = []
    for rows in run.tables["ratings"].partition_by("pod_type", maintain_order=True):
        pod = rows["pod_type"][0]
        stored = rated.bots[pod]
        calibrated = replace(
            stored, ratings=replace(stored.ratings, rating=rows["calibrated_rating"].to_numpy())
        )
        bot = _overridden(blend.apply(calibrated) if blend else calibrated, cards, config.pairs)
        bots[pod] = bot
        if changes_apn:
            stats = _measure(simulator, pod, bot, fitted)
            rows = rows.with_columns(bot_apn=stats.apn, bot_apn_se=stats.apn_se)
        scores = _pick_scores(rows, fitted, calibrated, bot)
        rows = rows.with_columns(rating=bot.ratings.rating, pick_score=scores[:, 0])
        ratings.append(_with_origins(rows, cards, blend))
        if pod == "skilled":
            values = by_pair(index.names, value=bot.ratings.value, pick_score=scores[:, 1:])
            tables["pair_values"] = tables["pair_values"].with_columns(values.get_columns())
    tables["ratings"] = pl.concat(ratings)
    if blend:
        tables |= _blend_tables(blend, run, simulator)
    return replace(run, tables=tables, published=replace(rated, bots=bots))


def _pick_scores(rows: pl.DataFrame, fitted: BotModel, calibrated: BotModel, published: BotModel) -> Floats:
    """Give each card's pick score at the first pick, and then in each strategy.

    They are the fitted bot's, which predicts single picks best, with whatever the blend and overrides have added.
    A card table holds no single picks, so a card that rests on one is ordered by the APN that the bots aim at.
    """
    scores, before, after = (
        np.column_stack([first_pick_scores(bot), bot.ratings.value])
        for bot in (fitted, calibrated, published)
    )
    scores[:, 0] = towards_apn(scores[:, 0], rows["target_apn"].to_numpy(), rows["table_share"].to_numpy())
    return pick_scores(scores, rows["fitted_picks"].to_numpy(), rows["has_prior"].to_numpy()) + after - before


def _blend(run: Run, optimise: float, win_rates: Sequence[WinRates]) -> Blend | None:
    if not optimise:
        return None
    cards = run.calibrated.cards
    sources = {each.source: each.of(cards) for each in win_rates}
    blend = Blend.of(optimise, sources, cards, run.calibrated.bot().ratings.rating)
    if not blend:
        log.warning(
            "%s: `optimise` is set, but too few cards have win rates. Ingest a 17Lands game file, "
            "or give a 17Lands ratings export with `calibrate --prior`.",
            run.record.set_code,
        )
    return blend


def _overridden(bot: BotModel, cards: Mapping[int, Override], pairs: Mapping[str, Override]) -> BotModel:
    def applied(override: Override, value: float) -> float:
        return override.pin if override.pin is not None else value + (override.nudge or 0)

    rating = bot.ratings.rating.copy()
    preference = bot.ratings.preference.copy()
    for c, override in cards.items():
        rating[c] = applied(override, rating[c])
    for pair, override in pairs.items():
        old = preference[PAIRS.index(pair)]  # the pair's archetypes move with it
        preference[[each.colors == pair for each in bot.features.strategies]] += applied(override, old) - old
    tiers = None if bot.tiers is None else bot.tiers.copy()
    if tiers is not None:
        tiers[list(cards)] = Tier.ORDINARY  # the user's word outranks the rails
    return replace(bot, ratings=replace(bot.ratings, rating=rating, preference=preference), tiers=tiers)


def _measure(simulator: PodSimulator, pod: Pod, bot: BotModel, fitted: BotModel) -> PickStats:
    return PickStats.of_pods(simulator.fresh_pods(pod, bot, fitted), len(bot.features), cohort_seats(pod))


def _with_origins(rows: pl.DataFrame, cards: Mapping[int, Override], blend: Blend | None) -> pl.DataFrame:
    """Say what each published rating rests on, in flags and in words. A pinned rating has no error."""
    is_blended = blend.shift != 0 if blend else np.zeros(len(rows), bool)
    is_overridden = np.isin(np.arange(len(rows)), list(cards))
    pinned = [c for c, override in cards.items() if override.pin is not None]
    origins = []
    for c, origin in enumerate(rows["calibrated_origin"]):
        if is_blended[c]:
            origin += ", blended with win rates"
        if is_overridden[c]:
            origin = "override" if c in pinned else f"{origin}, with an override"
        origins.append(origin)
    return rows.with_columns(
        origin=pl.Series(origins),
        rating_se=rows["calibrated_rating_se"].clone().scatter(pinned, None),
        is_blended=is_blended,
        is_overridden=is_overridden,
    )


def _blend_tables(blend: Blend, run: Run, simulator: PodSimulator) -> dict[str, pl.DataFrame]:
    """Tabulate what the blend moved, and what it cost the skilled pod, overrides aside."""
    rated = run.calibrated
    target = run.tables["ratings"].filter(pod_type="skilled")["target_apn"].to_numpy()
    costs: dict[str, object] = {"pod_type": "skilled", "optimise": blend.optimise, "source": blend.source}
    for when, bot in (("before", rated.bot()), ("after", blend.apply(rated.bot()))):
        error = _measure(simulator, "skilled", bot, bot).apn - target
        costs[f"top1_{when}"] = accuracy(bot, run.baseline.holdout, simulator.threads).top1
        costs[f"apn_rmse_{when}"] = rms(error[run.baseline.times_picked >= WELL_KNOWN])
    moved = {
        "card": [card.name for card in rated.cards],
        "games": np.rint(blend.games).astype(np.int64),
        "win_rate": blend.wins / np.maximum(blend.games, 1),
        "win_rating": rated.bot().ratings.rating + blend.gap,
        "shift": blend.shift,
    }
    return {"blend": pl.DataFrame(moved).filter(pl.col("games") > 0), "blend_costs": pl.DataFrame([costs])}
