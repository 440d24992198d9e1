"""A set's bots on disk: ratings.json, and the packs of boosters.npz beside it."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Annotated, Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field, FiniteFloat, ValidationError, create_model

from pipeline.bots.drafts import Boosters, DraftShape, Floats
from pipeline.bots.features import JOBS, Reach, Strategy, features_of
from pipeline.bots.model import DEFAULT_WEIGHTS, BotModel, Parameters, Ratings, Weights
from pipeline.bots.packed import PackedBot
from pipeline.bots.personality import TASTE_FIELDS, TRAITS, Population
from pipeline.bots.records import LANES
from pipeline.cards.card import COLORS, PAIRS, Card
from pipeline.errors import NewerFormatError, NotPublishedError, RefusedFileError, describe

FORMAT_VERSION = 1
DECIMALS = 6
MOST_KNOTS = 1000
MOST_CARDS = np.iinfo(np.int16).max  # in a set, and in a pod's packs


@dataclass(frozen=True)
class RatedSet:
    """A set's cards and its bots, which differ only in their ratings and tiers."""

    set_code: str
    run_id: str
    credit: str  # to be shown with the ratings; empty if the data asks for none
    shape: DraftShape
    cards: tuple[Card, ...]
    bots: Mapping[str, BotModel]  # by pod type, and "fitted" for the cohort's bot before calibration
    deck_values: Floats | None = None  # (cards, PAIRS): what real decks add to the values, for deck building

    def bot(self, pod: str = "skilled") -> BotModel:
        if pod not in self.bots:
            raise NotPublishedError(
                f"{self.set_code} has no ratings for the {pod} pod. "
                "Set calibration.field_pod = true and calibrate it again."
            )
        return self.bots[pod]


def write_ratings(path: Path, rated: RatedSet) -> None:
    """Write ratings.json. Nothing is checked, so that a failed run can be kept for a bug report."""
    bot = rated.bot()
    features = bot.features
    population = bot.population
    cards = [
        asdict(card)
        | {
            "reach": reach.tolist(),
            "jobs": jobs.astype(int).tolist(),
            "spell_colors": "".join(compress(COLORS, colors)),
        }
        for card, reach, jobs, colors in zip(
            rated.cards, features.reach, features.jobs, features.colors, strict=True
        )
    ]
    population_entry = None
    if population:
        population_entry = {
            "traits": TRAITS,
            "spread": population.spread.tolist(),
            "correlation": population.correlation.tolist(),
            "is_measured": population.is_measured.tolist(),
        }
    bots = {}
    for pod, each in rated.bots.items():
        tier = None if each.tiers is None else each.tiers.tolist()
        tastes = {name: getattr(each.population, name) for name in TASTE_FIELDS} if each.population else None
        bots[pod] = _lists(each.ratings) | {"tier": tier, "tastes": tastes}
    document = {
        "format_version": FORMAT_VERSION,
        "set_code": rated.set_code,
        "run_id": rated.run_id,
        "credit": rated.credit,
        "model": "core" if bot.is_core else "full",
        "shape": asdict(rated.shape),
        "strategies": [asdict(strategy) for strategy in features.strategies],
        "jobs": JOBS,
        "cards": cards,
        "weights": _lists(bot.weights),
        "population": population_entry,
        "bots": bots,
        "deck_values": None if rated.deck_values is None else np.round(rated.deck_values, DECIMALS).tolist(),
    }
    path.write_text(json.dumps(document, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")


def _lists(parameters: Parameters) -> dict[str, Any]:
    return {name: np.round(array, DECIMALS).tolist() for name, array in parameters.arrays().items()}


def _schema(kind: type[Parameters], **more: Any) -> Any:
    """Make a model with an optional field for each declared parameter."""
    fields: dict[str, Any] = {
        name: (Matrix if len(each.axes) == 2 else Vector, Field(None, min_length=1))
        for name, each in kind.declared().items()
    }
    return create_model(f"{kind.__name__}Entry", **fields | more)


Vector = list[FiniteFloat]
Matrix = list[Vector]
_WeightsEntry = _schema(Weights)
_Taste = Annotated[FiniteFloat, Field(ge=-100, le=100)]


class _TastesEntry(BaseModel):
    taste_sd: _Taste = Field(0, ge=0)
    sharpening: _Taste = Field(0, gt=-1)
    duplicate: _Taste = 0
    many_colors: _Taste = 0
    rare_bonus: _Taste = 0


_RatingsEntry = _schema(
    Ratings,
    rating=(Vector, ...),
    tier=(list[Literal[-1, 0, 1]] | None, None),
    tastes=(_TastesEntry | None, None),
)


@dataclass(frozen=True, kw_only=True)
class _CardEntry(Card):
    mana_value: FiniteFloat = 0.0
    reach: list[Annotated[int, Field(ge=0, lt=len(Reach))]]
    jobs: Annotated[list[bool], Field(min_length=len(JOBS), max_length=len(JOBS))]


class _PopulationEntry(BaseModel):
    traits: tuple[str, ...] = TRAITS
    spread: list[Annotated[FiniteFloat, Field(ge=0, le=1000)]]
    correlation: Matrix
    is_measured: list[bool]


class _RatingsFile(BaseModel):
    """What ratings.json holds. Unknown fields are ignored, and a field that is added here needs a default."""

    format_version: int = Field(le=FORMAT_VERSION)
    set_code: str
    run_id: str = ""
    credit: str = ""
    model: Literal["core", "full"]
    shape: DraftShape
    strategies: list[Strategy] = Field(max_length=LANES)
    cards: list[_CardEntry] = Field(min_length=1, max_length=MOST_CARDS)
    weights: _WeightsEntry  # type: ignore[valid-type]
    population: _PopulationEntry | None = None
    bots: dict[str, _RatingsEntry] = Field(min_length=1)  # type: ignore[valid-type]
    deck_values: Matrix | None = None


def read_ratings(path: Path) -> RatedSet:
    """Read ratings.json, and check all that the kernels rely on. A parameter that the file lacks is zero."""
    try:
        return _rated_set(_RatingsFile.model_validate_json(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("format_version",) and first["type"] == "less_than_equal":
            raise NewerFormatError(
                f"{path} has format version {first['input']}, and this draftcal reads up to "
                f"{FORMAT_VERSION}. Upgrade draftcal."
            ) from None
        fault = "the number is not finite" if first["type"] == "finite_number" else first["msg"]
        cause = f"{'.'.join(map(str, first['loc'])) or 'the file'}: {fault}"
    except (ValueError, OverflowError) as error:
        cause = str(error)
    raise damaged(path, cause)


def _rated_set(file: _RatingsFile) -> RatedSet:
    cards = tuple(Card(*(getattr(entry, name) for name in Card.__annotations__)) for entry in file.cards)
    shape = file.shape
    count = len(cards)
    strategies = file.strategies
    sizes = (shape.pod_size, shape.rounds, shape.cards_per_pick, shape.cards_per_round, shape.cards_left + 1)
    if min(sizes) < 1 or max(shape.pod_size * shape.rounds * shape.pack_size, *sizes) > MOST_CARDS:
        raise ValueError(f"shape: no draft can be {asdict(shape)}")
    if tuple(each.colors for each in strategies[: len(PAIRS)]) != PAIRS:
        raise ValueError(f"strategies: the first ten must be {', '.join(PAIRS)}")
    for each in strategies:
        if not re.fullmatch("[WUBRG]+", each.colors) or not all(0 <= c < count for c in each.key_cards):
            raise ValueError(f"strategies: {each.name!r} has a colour or a key card that does not exist")
    features = replace(
        features_of(cards, strategies),
        reach=_array("reach", [entry.reach for entry in file.cards], (count, len(strategies)), np.int8),
        jobs=np.array([entry.jobs for entry in file.cards]),
    )
    weights = Weights(**_arrays("weights", file.weights, DEFAULT_WEIGHTS))
    population = _population(file.population) if file.population else None
    bots = {}
    for pod, entry in file.bots.items():
        ratings = Ratings(**_arrays(f"bots.{pod}", entry, Ratings.plain(np.zeros(count), len(strategies))))
        tier = entry.tier  # type: ignore[attr-defined]
        tastes = entry.tastes  # type: ignore[attr-defined]
        own = replace(population, **vars(tastes)) if population and tastes else population
        tiers = None if tier is None else _array(f"bots.{pod}.tier", tier, (count,), np.int8)
        bots[pod] = BotModel(features, weights, ratings, file.model == "core", own, tiers)
        with np.errstate(all="ignore"):
            packed = PackedBot.of(bots[pod], shape)
        if not all(np.isfinite(records.view(np.float32)).all() for records in (packed.cards, packed.turns)):
            raise ValueError(f"bots.{pod}: the ratings or weights are so large that scores are not finite")
    learned = (
        None if file.deck_values is None else _array("deck_values", file.deck_values, (count, len(PAIRS)))
    )
    return RatedSet(file.set_code, file.run_id, file.credit, shape, cards, bots, learned)


def _array(where: str, values: list, shape: tuple[int, ...], dtype: type = float) -> np.ndarray:
    if len(values) != shape[0] or (len(shape) == 2 and set(map(len, values)) != {shape[1]}):
        raise ValueError(f"{where} must have {' by '.join(map(str, shape))} entries")
    return np.array(values, dtype)


def _arrays(where: str, entry: BaseModel, like: Parameters) -> dict[str, Floats]:
    """Convert an entry's lists to the shapes of `like`, except that a curve may have any number of knots."""
    arrays = like.filled(0.0).arrays()
    for name, each in like.declared().items():
        values = getattr(entry, name)
        if values is not None:
            shape = (
                (min(len(values), MOST_KNOTS),)
                if isinstance(like, Weights) and each.is_curve
                else arrays[name].shape
            )
            arrays[name] = _array(f"{where}.{name}", values, shape)
    return arrays


def _population(entry: _PopulationEntry) -> Population:
    count = len(TRAITS)
    correlation = _array("population.correlation", entry.correlation, (count, count))
    is_unit = np.allclose(correlation.diagonal(), 1) and np.allclose(correlation, correlation.T)
    if entry.traits != TRAITS or not is_unit or np.linalg.eigvalsh(correlation).min() < 1e-9:
        raise ValueError("population: it needs draftcal's traits, and a positive definite correlation matrix")
    is_measured = _array("population.is_measured", entry.is_measured, (count,), bool)
    return Population(_array("population.spread", entry.spread, (count,)), correlation, is_measured)


def write_arrays(path: Path, **arrays: ArrayLike) -> None:
    """Write a .npz file as `np.savez_compressed` does, but at the fastest level of compression."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def stored_arrays(path: Path) -> Iterator[Mapping[str, Any]]:
    """Open a .npz file for the block. One that is damaged, or lacks an array that the block reads, is refused."""
    try:
        with path.open("rb") as stream, NpzFile(stream) as stored:
            yield stored
    except Exception as error:  # zipfile, zlib and NumPy each have their own ways to fail
        raise damaged(path, describe(error)) from None


def damaged(path: Path, cause: str) -> RefusedFileError:
    """Give the refusal of a run's file that cannot be used."""
    return RefusedFileError(f"{path} is damaged ({cause}). Calibrate the set again, or roll it back.")


def write_boosters(path: Path, boosters: Boosters) -> None:
    """Write boosters.npz. Rounds that draw on the same packs store them once."""
    rounds = boosters.by_round
    source = [next(i for i, other in enumerate(rounds) if other is packs) for packs in rounds]
    packs = {f"packs_{i}": rounds[i] for i in set(source)}
    packs |= {} if boosters.listed is None else {"listed": boosters.listed}
    write_arrays(
        path,
        shape=astuple(boosters.shape),
        source=source,
        is_cube=boosters.is_cube,
        **packs,
    )


def read_boosters(path: Path) -> Boosters:
    with stored_arrays(path) as stored:
        packs = {i: stored[f"packs_{i}"] for i in set(stored["source"])}
        by_round = tuple(packs[i] for i in stored["source"])
        shape = DraftShape(*stored["shape"].tolist())
        return Boosters(shape, by_round, bool(stored["is_cube"]), stored.get("listed"))


def are_packs_of(boosters: Boosters, rated: RatedSet) -> bool:
    """Tell whether packs have a set's shape, and hold only its cards, as the kernels assume."""
    if boosters.shape != rated.shape:
        return False
    if any(packs.shape[1:] != (rated.shape.pack_size,) for packs in boosters.by_round):
        return False
    held = [*boosters.by_round] if boosters.listed is None else [*boosters.by_round, boosters.listed]
    return all(cards.size and cards.min() >= 0 and cards.max() < len(rated.cards) for cards in held)
