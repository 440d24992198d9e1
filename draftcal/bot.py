"""A bot, from Python; and the fit, the loop and the simulator on drafts in memory, for work without a home."""

import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import polars as pl
import pyarrow as pa
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from draftcal.frames import cards_from, drafts_from
from pipeline.atomic import atomic_write
from pipeline.bots.drafts import Boosters
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import PickScorer
from pipeline.calibration.calibrate import FittedSet, calibrate_pod
from pipeline.calibration.fit import fit as maximise_likelihood
from pipeline.cards.names import CardIndex
from pipeline.credit import GENERATED, credit_for
from pipeline.errors import DraftcalError, UsageError
from pipeline.outputs import check_outputs
from pipeline.play.explain import explain_pick, pick_state
from pipeline.play.personalities import personality_named
from pipeline.play.simulate import PodConfig, draft_in_batches, pick_rows
from pipeline.ratings_file import RatedSet, are_packs_of, read_boosters, read_ratings, write_ratings
from pipeline.release.folders import BOOSTERS
from pipeline.settings import CalibrationSettings, Difficulty, Pod, Settings, describe_fault
from pipeline.stages.config import PriorConfig
from pipeline.stages.fit import prior_from_facts
from pipeline.stages.priors import boosters_in

StrPath = str | os.PathLike[str]


class Bot:
    """A drafter for one set. Get one from `Project.bot`, `Bot.load`, `fit` or `calibrate`."""

    def __init__(
        self,
        rated: RatedSet,
        boosters: Boosters,
        pod: str = "skilled",
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        self.pod = check_pod(pod)
        self._rated = rated
        self._boosters = boosters
        self._model = rated.bot(pod)
        self._index = CardIndex(rated.cards, aliases)
        self._scorer = PickScorer(self._model, rated.shape)

    def __repr__(self) -> str:
        return f"<Bot for {self.set_code}, {self.pod} pod, {len(self._rated.cards)} cards>"

    @classmethod
    def load(cls, path: StrPath, pod: str = "skilled") -> "Bot":
        """Read a ratings.json. Its pods open the packs of a boosters.npz beside it, or else packs made by rarity."""
        path = Path(path).expanduser()
        if not path.is_file():
            raise UsageError(f"There is no file at {path}.")
        rated = read_ratings(path)
        packs = path.with_name(BOOSTERS)
        boosters = read_boosters(packs) if packs.exists() else None
        if not boosters or not are_packs_of(boosters, rated):
            boosters = Boosters.by_rarity(rated.cards, rated.shape)
        return cls(rated, boosters, pod)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the bot as a ratings.json. `overwrite` lets it replace a file that draftcal did not write."""
        path = Path(path).expanduser()
        check_outputs({"Bot.save": path}, overwrite=overwrite, overwrite_option="overwrite=True")
        with atomic_write(path) as new:
            write_ratings(new, self._rated)

    @property
    def set_code(self) -> str:
        return self._rated.set_code

    @property
    def credit(self) -> str:
        """Give the text to show with the ratings, which has the terms of their sources."""
        return self._rated.credit

    @property
    def ratings(self) -> pl.DataFrame:
        """Give each card's baseline rating, in log-odds of being picked: card, rating."""
        return pl.DataFrame({"card": self._index.names, "rating": self._model.ratings.rating})

    def score(
        self,
        pack: Iterable[str],
        pool: Iterable[str] = (),
        seen: Iterable[Iterable[str]] = (),
        personality: int | None = None,
    ) -> pl.DataFrame:
        """Score a pack: card, score and chance of being taken, a row a card in the pack's order.

        `pool` is in the order taken. `seen` has the pack that each pool card came from, as far as that is known.
        `personality` is a seed, and without one the bot has the mean personality.
        """
        return self.explain(pack, pool, seen, personality).select("card", "score", "chance")

    def explain(
        self,
        pack: Iterable[str],
        pool: Iterable[str] = (),
        seen: Iterable[Iterable[str]] = (),
        personality: int | None = None,
    ) -> pl.DataFrame:
        """Score a pack as `score` does, with a further column for each term. The terms add up to the score."""
        offered = _names("pack", pack)
        if not offered:
            raise UsageError("The pack is empty. Name the cards on offer.")
        seed = None if personality is None else str(check_count("personality", personality, 0))
        earlier = [_names("each pack of seen", each) for each in _listed("seen", seen)]
        traits = personality_named(seed, self._model, Settings())
        state = pick_state(self._index.require, offered, _names("pool", pool), earlier, traits)
        scored = explain_pick(self._scorer, state, self._rated.cards, self._rated.shape).cards
        return pl.DataFrame(
            [{"card": c.card, "score": c.score, "chance": c.probability} | c.terms for c in scored]
        )


def fit(
    picks: pl.DataFrame,
    cards: pl.DataFrame | StrPath,
    *,
    set_code: str = "SET",
    credit: str = "",
    **settings: Any,
) -> Bot:
    """Fit a bot to human picks, by penalised likelihood.

    `picks` has a row for each card taken: draft_id, pack_number, pick_number, card, and pack, the list of cards
    on offer. `cards` is a card file, or a table like `cards`. `credit` is the text that the picks' source asks for,
    which the bot carries. `settings` are keys of [calibration], such as `model`.
    """
    _check_credit(credit)
    options = _settings(settings)
    listed = cards_from(cards)
    drafts, known = drafts_from(picks, listed)
    prior = prior_from_facts(known, PriorConfig(is_core=options.model == "core"), np.full(len(known), np.nan))
    found = maximise_likelihood(drafts, prior, threads=options.threads)
    if not found.has_converged:
        raise DraftcalError("The fit did not converge. Check that the picks are real drafts of these cards.")
    rated = RatedSet(
        set_code, "fitted", credit, drafts.shape, known, dict.fromkeys(("skilled", "fitted"), found.bot)
    )
    return Bot(rated, boosters_in(drafts, set_code, False) or Boosters.by_rarity(known, drafts.shape))


def calibrate(
    bot: Bot,
    picks: pl.DataFrame,
    *,
    pod: str = "skilled",
    pod_size: int | None = None,
    credit: str = "",
    **settings: Any,
) -> Bot:
    """Move a bot's fitted ratings until its pods draft as the humans in `picks` did.

    `pod_size` is the number of seats, if it is not the bot's own. `credit` is added to the bot's. `settings` are keys
    of [calibration], such as `pods` and `seed`. Running out of rounds raises. A ratings file always has a skilled
    pod, so that is calibrated too when the field pod is asked for.
    """
    _check_credit(credit)
    pods = dict.fromkeys([check_pod("skilled"), check_pod(pod)])
    options = _settings(settings)
    rated = _checked(bot)._rated
    seats = rated.shape.pod_size if pod_size is None else check_count("pod_size", pod_size, 2, 64)
    drafts, _ = drafts_from(picks, rated.cards, keep_cards=True)
    drafts = replace(drafts, shape=replace(drafts.shape, pod_size=seats))
    start = replace(rated.bots.get("fitted", bot._model), population=None, tiers=None)
    with threadpool_limits(1):
        boosters = boosters_in(drafts, rated.set_code, False) or Boosters.by_rarity(rated.cards, drafts.shape)
        fitted = FittedSet.of(start, drafts, boosters, options)
        loops = {each: calibrate_pod(fitted, each, options) for each in pods}
    for loop in loops.values():
        if not loop.has_converged:
            raise DraftcalError(f"The loop did not converge in {len(loop.rounds)} rounds. Raise max_rounds.")
    bots = {str(each): loop.bot for each, loop in loops.items()}
    bots["fitted"] = loops["field"].seat if pod == "field" else fitted.bot
    credit = credit_for(
        is_generated=rated.credit == GENERATED and not credit, inherited=[rated.credit, credit]
    )
    calibrated = replace(rated, run_id="calibrated", credit=credit, shape=drafts.shape, bots=bots)
    return Bot(calibrated, fitted.boosters, pod)


def simulate(bot: Bot, pods: int = 1000, seed: int = 0) -> pl.DataFrame:
    """Draft pods of one bot: pod, seat, pack_number, pick_number and card, a row for each card taken."""
    rated = _checked(bot)._rated
    model = bot._model
    boosters = bot._boosters
    drawn = np.full((rated.shape.pod_size, len(MEAN_PERSONALITY)), np.nan)
    config = PodConfig(rated, "", boosters, bot.pod, model, model, drawn, {}, None)
    return picks_frame(config, check_count("pods", pods, 1), check_count("seed", seed, 0))


def picks_frame(config: PodConfig, pods: int, seed: int) -> pl.DataFrame:
    names = pa.array([card.name for card in config.rated.cards])
    batches = (pick_rows(drafted, done, names) for done, drafted in draft_in_batches(config, pods, seed))
    return pl.concat(pl.DataFrame(rows).cast({"card": str}) for rows in batches)


def check_count(name: str, value: object, least: int, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise UsageError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def check_pod(pod: object) -> Pod:
    if pod == "skilled" or pod == "field":
        return pod
    raise UsageError(f"pod must be 'skilled' or 'field', not {pod!r}.")


def check_difficulty(difficulty: object) -> Difficulty:
    for each in get_args(Difficulty):
        if difficulty == each:
            return each
    raise UsageError(f"difficulty must be 'easy', 'normal' or 'hard', not {difficulty!r}.")


def _check_credit(credit: object) -> None:
    if not isinstance(credit, str):
        raise UsageError(f"credit must be a text, not {credit!r}.")


def _checked(bot: object) -> Bot:
    if not isinstance(bot, Bot):
        raise UsageError(f"Expected a draftcal.Bot, not {type(bot).__name__}.")
    return bot


def _settings(values: dict[str, Any]) -> CalibrationSettings:
    try:
        return CalibrationSettings.model_validate(values)
    except ValidationError as error:
        raise UsageError("; ".join(map(describe_fault, error.errors()))) from None


def _listed(name: str, values: object) -> list[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise UsageError(f"{name} must be a list, not {values!r}.")
    return list(values)


def _names(name: str, values: object) -> list[str]:
    names = _listed(name, values)
    wrong = [each for each in names if not isinstance(each, str)]
    if wrong:
        raise UsageError(f"{name} must hold cards' names, not {wrong[0]!r}.")
    return names
