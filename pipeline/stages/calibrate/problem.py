"""From a snapshot, settings and earlier runs to the arrays that the maths takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipeline.bots.boosters import Boosters
from pipeline.bots.defaults import CORE_DEFAULTS, DEFAULT_WEIGHTS
from pipeline.bots.drafts import Drafts
from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, features_of
from pipeline.bots.model import Bot, Ratings
from pipeline.calibration.convergence import Iteration
from pipeline.calibration.matching import PodSimulator
from pipeline.calibration.priors import prior_for
from pipeline.calibration.solve import Problem, Stages
from pipeline.cards.card import Card
from pipeline.cards.reviews import ReviewPriors
from pipeline.errors import NotEnoughDataError
from pipeline.ratings_file import RatedSet
from pipeline.settings import Settings
from pipeline.stages.calibrate.tailoring import Tailoring
from pipeline.warehouse.snapshot import Snapshot


def problem_of(
    snapshot: Snapshot,
    settings: Settings,
    tailoring: Tailoring,
    reviews: ReviewPriors,
    parent: RatedSet | None,
    earlier_set: RatedSet | None,
) -> Problem:
    _require_known_cards(snapshot, settings.cards.max_unknown_share)
    options = settings.calibration
    is_core = options.model == "core"
    strategies = (*PAIR_STRATEGIES, MANY_COLORS, *tailoring.archetypes)
    features = features_of(snapshot.cards, strategies, tailoring.roles)
    weights = CORE_DEFAULTS if is_core else DEFAULT_WEIGHTS
    if earlier_set and earlier_set.bot().is_core == is_core:
        weights = earlier_set.bot().weights
    prior = prior_for(features, weights, reviews.grades, is_core)
    start = None
    if parent and options.warm_start and parent.bot().is_core == is_core:
        start = Stages(
            **{stage: carried_over(parent, stage, snapshot.cards, prior.mean) for stage in parent.bots}
        )
    training = snapshot.drafts[~snapshot.is_holdout]
    iteration = Iteration(options.pods, options.max_rounds, options.gain)
    return Problem(
        training=training,
        holdout=snapshot.drafts[snapshot.is_holdout],
        prior=prior,
        simulator=PodSimulator(_boosters(snapshot, training), iteration, options.seed, options.threads),
        start=start,
        has_personalities=options.personalities and not is_core,
        has_rails=options.rails and not is_core,
        has_field=options.field_pod,
        commitment=settings.cohort.commitment,
    )


def carried_over(rated: RatedSet, stage: str, cards: Sequence[Card], blank: Bot) -> Bot:
    """An earlier run's bot on today's cards and strategies. What it never knew comes from `blank`."""
    old = rated.bots[stage]
    new_cards, old_cards = _shared([card.name for card in cards], [card.name for card in rated.cards])
    new_plans, old_plans = _shared(
        *([(s.name, s.colors) for s in bot.features.strategies] for bot in (blank, old))
    )
    arrays = {name: array.astype(float) for name, array in blank.ratings.arrays().items()}
    for name, array in old.ratings.arrays().items():
        if name == "preference":
            arrays[name][new_plans] = array[old_plans]
        elif name == "offset":
            arrays[name][np.ix_(new_cards, new_plans)] = array[np.ix_(old_cards, old_plans)]
        else:
            arrays[name][new_cards] = array[old_cards]
    return replace(blank, weights=old.weights, ratings=Ratings(**arrays), is_core=old.is_core)


def _shared(new: Sequence[object], old: Sequence[object]) -> tuple[list[int], list[int]]:
    """The places, in each list, of the items that both hold."""
    old_place = {item: place for place, item in enumerate(old)}
    places = [place for place, item in enumerate(new) if item in old_place]
    return places, [old_place[new[place]] for place in places]


def _boosters(snapshot: Snapshot, training: Drafts) -> Boosters:
    is_one_set = len(set(snapshot.set_code.split("-"))) == 1
    logged = Boosters.opened_in(training, is_one_set, snapshot.is_cube)
    return logged or Boosters.by_rarity(snapshot.cards, training.shape)


def _require_known_cards(snapshot: Snapshot, limit: float) -> None:
    if snapshot.unknown_share > limit:
        unknown, sets = snapshot.unknown_cards, " and ".join(dict.fromkeys(snapshot.set_code.split("-")))
        wanted = (
            "a Scryfall file that holds the cube's cards"
            if snapshot.is_cube
            else f"the Scryfall or MTGJSON file for {sets}"
        )
        if any(name.lower().startswith("arena") for name in unknown):
            wanted += ", and 17Lands' cards.csv for Arena's ids,"
        raise NotEnoughDataError(
            f"{snapshot.set_code} cannot be calibrated: {len(unknown)} unknown cards, such as {unknown[0]!r}, make up "
            f"{snapshot.unknown_share:.0%} of its picks, and cards.max_unknown_share is {limit:.0%}. Add {wanted} to "
            "data/raw, or run `draftcal run` with a network. The table unknown_cards lists them."
        )
