"""A set's bots on disk: ratings.json, and the packs of boosters.npz beside it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import DraftShape, Floats
from pipeline.bots.features import JOBS, Strategy, features_of
from pipeline.bots.model import Bot, Numbers, Ratings, Weights
from pipeline.bots.personality import TRAITS, Population
from pipeline.bots.simd import LANES
from pipeline.cards.card import PAIRS, Card
from pipeline.errors import NewerFormatError, NotPublishedError, RefusedFileError

FORMAT_VERSION = 1
DECIMALS = 6


@dataclass(frozen=True)
class RatedSet:
    """A set's cards and its bots, which differ only in their ratings and tiers."""

    set_code: str
    run_id: str
    credit: str  # to be shown with the ratings; empty if the data asks for none
    shape: DraftShape
    cards: tuple[Card, ...]
    bots: Mapping[str, Bot]  # by pod type, and "fitted" for the cohort's bot before calibration
    deck_values: Floats | None = None  # (cards, PAIRS): what real decks add to the values, for deck building

    def bot(self, pod: str = "skilled") -> Bot:
        if pod not in self.bots:
            raise NotPublishedError(
                f"{self.set_code} has no ratings for the {pod} pod. "
                "Set calibration.field_pod = true and calibrate it again."
            )
        return self.bots[pod]


def write_ratings(path: Path, rated: RatedSet) -> None:
    bot = rated.bot()
    features, population = bot.features, bot.population
    document = {
        "format_version": FORMAT_VERSION,
        "set_code": rated.set_code,
        "run_id": rated.run_id,
        "credit": rated.credit,
        "model": "core" if bot.is_core else "full",
        "shape": asdict(rated.shape),
        "strategies": [asdict(strategy) for strategy in features.strategies],
        "jobs": JOBS,
        "cards": [
            asdict(card) | {"reach": reach.tolist(), "jobs": jobs.astype(int).tolist()}
            for card, reach, jobs in zip(rated.cards, features.reach, features.jobs, strict=True)
        ],
        "weights": _lists(bot.weights),
        "population": population
        and {"traits": TRAITS} | {k: v.tolist() for k, v in vars(population).items()},
        "bots": {
            pod: _lists(each.ratings) | {"tier": None if each.tiers is None else each.tiers.tolist()}
            for pod, each in rated.bots.items()
        },
        "deck_values": None if rated.deck_values is None else np.round(rated.deck_values, DECIMALS).tolist(),
    }
    path.write_text(json.dumps(document, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")


def read_ratings(path: Path) -> RatedSet:
    try:
        document = json.loads(path.read_bytes())
        if document["format_version"] > FORMAT_VERSION:
            raise NewerFormatError(
                f"{path} has format version {document['format_version']}, and this draftcal reads up to "
                f"{FORMAT_VERSION}. Upgrade draftcal."
            )
        return _rated_set(document)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise RefusedFileError(
            f"{path} is damaged ({error!r}). Calibrate the set again, or roll it back."
        ) from error


def _lists(numbers: Numbers) -> dict[str, Any]:
    return {name: np.round(array, DECIMALS).tolist() for name, array in numbers.arrays().items()}


def _arrays(kind: type, lists: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.array(lists[name], float) for name in kind.__annotations__}


def _rated_set(document: Any) -> RatedSet:
    cards = tuple(Card(**{key: entry[key] for key in Card.__annotations__}) for entry in document["cards"])
    strategies = [Strategy(s["name"], s["colors"], tuple(s["key_cards"])) for s in document["strategies"]]
    features = replace(
        features_of(cards, strategies),
        reach=np.array([entry["reach"] for entry in document["cards"]], np.int8),
        jobs=np.array([entry["jobs"] for entry in document["cards"]], bool),
    )
    weights, population = Weights(**_arrays(Weights, document["weights"])), None
    if stored := document["population"]:
        population = Population(*(np.array(stored[name]) for name in Population.__annotations__))
    bots = {}
    for pod, lists in document["bots"].items():
        ratings = Ratings(**_arrays(Ratings, lists))
        tiers = None if lists["tier"] is None else np.array(lists["tier"], np.int8)
        expected = Ratings.plain(np.zeros(len(cards)), len(strategies)).arrays()
        if len(strategies) > LANES or any(
            a.shape != expected[name].shape for name, a in ratings.arrays().items()
        ):
            raise ValueError(f"the {pod} ratings do not match the cards")
        if not (np.isfinite(ratings.to_vector()).all() and np.isfinite(weights.to_vector()).all()):
            raise ValueError(f"the {pod} ratings are not finite")
        bots[pod] = Bot(features, weights, ratings, document["model"] == "core", population, tiers)
    shape = DraftShape(**document["shape"])
    if (learned := document.get("deck_values")) is not None:
        learned = np.asarray_chkfinite(learned, float).reshape(len(cards), len(PAIRS))
    return RatedSet(document["set_code"], document["run_id"], document["credit"], shape, cards, bots, learned)


def write_boosters(path: Path, boosters: Boosters) -> None:
    """Rounds that draw on the same packs store them once."""
    rounds = boosters.by_round
    source = [next(i for i, other in enumerate(rounds) if other is packs) for packs in rounds]
    packs = {f"packs_{i}": rounds[i] for i in set(source)}
    np.savez_compressed(
        path,
        allow_pickle=False,
        shape=astuple(boosters.shape),
        source=source,
        is_cube=boosters.is_cube,
        **packs,
    )


def read_boosters(path: Path) -> Boosters:
    with np.load(path) as stored:
        packs = {i: stored[f"packs_{i}"] for i in set(stored["source"])}
        by_round = tuple(packs[i] for i in stored["source"])
        return Boosters(DraftShape(*stored["shape"].tolist()), by_round, bool(stored["is_cube"]))


SEVENTEEN_LANDS = "Data from 17Lands (17lands.com), CC BY 4.0. 17Lands does not endorse these ratings."
GENERATED = "The demo's cards, drafters and drafts are all generated. They say nothing about real Magic."
