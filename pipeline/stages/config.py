"""One set's configuration: draftcal.toml, dealt out so that each stage gets only the settings that it uses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

from pipeline.cards.names import CardIndex
from pipeline.errors import SettingsError
from pipeline.settings import (
    ExportFormat,
    HalfLife,
    LoopSettings,
    Override,
    Pod,
    PopulationSettings,
    Role,
    Settings,
    SimulationSettings,
    TableLoopSettings,
)

POLICY = ("cards", "pairs", "optimise")  # a set's settings that follow its calibration, as its exports do


@dataclass(frozen=True)
class Archetype:
    name: str
    colors: str
    key_cards: tuple[str, ...]


@dataclass(frozen=True)
class PriorConfig:
    is_core: bool = False
    roles: Mapping[str, tuple[Role, ...]] = field(default_factory=dict)
    archetypes: tuple[Archetype, ...] = ()
    table_loop: TableLoopSettings = field(default_factory=TableLoopSettings)


@dataclass(frozen=True)
class FitConfig:
    half_life: HalfLife = "auto"
    warm_start: bool = True
    threads: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class OverridesConfig:
    cards: Mapping[str, Override] = field(default_factory=dict)
    pairs: Mapping[str, Override] = field(default_factory=dict)
    optimise: float = 0.0


@dataclass(frozen=True)
class SetConfig:
    """A set's settings, by stage. Cards go by the set's own names for them, so no stage needs the aliases."""

    prior: PriorConfig
    fit: FitConfig
    population: PopulationSettings
    pod_types: tuple[Pod, ...]  # the skilled pod first
    loop: LoopSettings
    simulation: SimulationSettings  # for the stages that only draft pods
    commitment: float
    overrides: OverridesConfig
    exports: tuple[ExportFormat, ...]

    @classmethod
    def of(cls, settings: Settings, set_code: str, index: CardIndex, has_card_table: bool) -> Self:
        own = settings.for_set(set_code)
        calibration = settings.calibration

        def named(name: str) -> str:
            """Give a card's own name. An unknown one is left for its stage to refuse."""
            place = index.find(name)
            return name if place is None else index.names[place]

        archetypes = tuple(
            Archetype(name, each.colors, tuple(map(named, each.key_cards)))
            for name, each in own.archetypes.items()
        )
        return cls(
            prior=PriorConfig(
                is_core=calibration.model == "core",
                roles={named(name): roles for name, roles in own.roles.items()},
                archetypes=archetypes,
                table_loop=TableLoopSettings.part_of(calibration) if has_card_table else TableLoopSettings(),
            ),
            fit=FitConfig(
                own.half_life_days or calibration.half_life_days, calibration.warm_start, calibration.threads
            ),
            population=PopulationSettings.part_of(calibration),
            pod_types=("skilled", "field") if calibration.field_pod else ("skilled",),
            loop=LoopSettings.part_of(calibration),
            simulation=SimulationSettings.part_of(calibration),
            commitment=settings.cohort_of(set_code).commitment,
            overrides=OverridesConfig(
                {named(name): override for name, override in own.cards.items()}, own.pairs, own.optimise
            ),
            exports=tuple(sorted(set(settings.release.exports))),
        )


def recorded_settings(settings: Settings, set_code: str) -> dict[str, Any]:
    """Give the settings that a set's run lists, for people to read."""
    return {
        "cohort": settings.cohort_of(set_code).model_dump(mode="json"),
        "cards": settings.cards.model_dump(mode="json"),
        "calibration": settings.calibration.model_dump(mode="json"),
        "set": settings.for_set(set_code).model_dump(mode="json", exclude={"max_draft_age_days", "cohort"}),
        "exports": sorted(set(settings.release.exports)),
    }


def policy_in(recorded: Mapping[str, Any]) -> dict[str, Any]:
    """Pick a set's policy out of its recorded settings: its overrides, its blend and its exports."""
    return {name: recorded["set"][name] for name in POLICY} | {"exports": recorded["exports"]}


def in_waves(settings: Settings, set_codes: Sequence[str]) -> Iterator[list[str]]:
    """Group sets so that each comes in a later wave than the one whose weights or ratings it takes."""
    owns = {code: settings.for_set(code) for code in set_codes}
    donors = {
        code: {own.weights_from or "", own.ratings_from or ""} & {*set_codes} - {code}
        for code, own in owns.items()
    }
    order = TopologicalSorter(donors)
    try:
        order.prepare()
    except CycleError as error:
        circle = error.args[1]
        is_by_ratings = any(owns[code].ratings_from in circle for code in circle)
        key = "ratings_from" if is_by_ratings else "weights_from"
        raise SettingsError(
            f"draftcal.toml: {key} goes in a circle ({' -> '.join(circle)}). Remove one."
        ) from None
    while order.is_active():
        wave = sorted(order.get_ready())
        yield wave
        order.done(*wave)
