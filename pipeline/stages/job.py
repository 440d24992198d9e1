"""What one set's stages are asked to do, and what its live run leaves for them to do."""

import datetime as dt
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

from pipeline.errors import NotPublishedError, SettingsError
from pipeline.home import Home, folder_name
from pipeline.release.damage import damage_in_run
from pipeline.release.ledger import SetState, read_ledger
from pipeline.release.runs import Run, RunRecord
from pipeline.settings import Pod, SetSettings, Settings
from pipeline.stages.cache import MATHS, Cached, Result, cached, digest_of
from pipeline.stages.cohort import SetCohort, live_bots
from pipeline.warehouse.database import content_key

POLICY = ("cards", "pairs", "optimise")  # a set's settings that follow its calibration, as its exports do


@dataclass(frozen=True)
class SetJob:
    home: Home
    settings: Settings
    set_code: str
    cohort: SetCohort
    state: SetState  # as the night found it
    weights_run_id: str | None  # the live run of the set named by `weights_from`
    ratings_run_id: str | None  # and by `ratings_from`
    inputs: dict[str, str]  # a hash of each thing that a calibration depends on
    is_dry_run: bool = False  # calibrate and check, but record nothing
    force: bool = False  # publish in spite of a failed gate
    refit: bool = False  # fit even if nothing has changed
    started_at: dt.datetime = field(default_factory=lambda: dt.datetime.now(dt.UTC))

    @property
    def own(self) -> SetSettings:
        return self.settings.for_set(self.set_code)

    @property
    def pods(self) -> list[Pod]:
        return ["skilled", "field"] if self.settings.calibration.field_pod else ["skilled"]

    @property
    def policy(self) -> dict[str, Any]:
        return policy_in(recorded_settings(self.settings, self.set_code))

    @property
    def live(self) -> RunRecord | None:
        return Run.in_history(self.home, self.state.live_run_id).record if self.state.live_run_id else None

    @property
    def needs_calibration(self) -> bool:
        """Tell whether the live run is missing, damaged or incomplete, or rests on other inputs."""
        if self.state.is_held:
            return False
        if self.refit or not (live := self.live) or live.inputs != self.inputs:
            return True
        is_incomplete = any(not stage.startswith("exports") for stage in live.failed_stages)
        return is_incomplete or bool(damage_in_run(Run.named(self.home, live.run_id)))

    @property
    def needs_policy(self) -> bool:
        """Tell whether the live run lacks the overrides, blend or exports that the settings ask for."""
        live = self.live
        return not live or policy_in(live.settings) != self.policy or bool(live.failed_stages)

    def cached(
        self, stage: str, inputs: object, code: Iterable[str], compute: Callable[[], Result]
    ) -> Cached[Result]:
        """Give a stage's stored result for these inputs, or else compute and store it."""
        path = self.home.stages / folder_name(self.set_code) / stage
        return cached(path, inputs, code, compute, redo=self.refit)


def plan(home: Home, settings: Settings, set_code: str, cohort: SetCohort, **options: Any) -> SetJob:
    """Gather what a set's stages need, and hash what its calibration depends on."""
    ledger = read_ledger(home)
    own = settings.for_set(set_code)
    weights_run = _donor_run(home, set_code, "weights", own.weights_from)
    ratings_run = _donor_run(home, set_code, "ratings", own.ratings_from)
    fits = [Run.in_history(home, run).record.fit_run_id if run else "" for run in (weights_run, ratings_run)]
    calibration = settings.calibration.model_dump(exclude={"threads"})
    inputs = cohort.inputs | {
        "priors": cohort.priors.digest,
        "settings": digest_of(
            calibration,
            own.half_life_days,
            own.roles,
            own.archetypes,
            settings.cards,
            settings.cohort_of(set_code).commitment,
        ),
        "weights": " ".join(fits).rstrip() or "defaults",
        "code": code_version(),
    }
    return SetJob(
        home, settings, set_code, cohort, ledger.of(set_code), weights_run, ratings_run, inputs, **options
    )


def _donor_run(home: Home, set_code: str, part: str, donor: str | None) -> str | None:
    """Find the live run of the set that another takes its weights or its ratings from."""
    if donor == set_code:
        raise SettingsError(f"draftcal.toml: {part}_from of {set_code} must name another set.")
    run_id = read_ledger(home).live_runs.get(donor or "")
    if donor and not live_bots(home, run_id):
        raise NotPublishedError(
            f"{set_code} takes its {part} from {donor}, which has no ratings. Run `draftcal "
            f"calibrate --set {donor}` first, or remove {part}_from from draftcal.toml."
        )
    return run_id


def last_policy(home: Home, state: SetState) -> dict[str, Any]:
    """Give the overrides, blend and exports that a night last applied to a set.

    A held set stays exactly as it was restored until those are edited, so that a rollback can undo an override too.
    """
    return state.policy or policy_in(Run.in_history(home, state.runs[-1].run_id).record.settings)


def recorded_settings(settings: Settings, set_code: str) -> dict[str, Any]:
    """Give the settings that bear on one set's run."""
    return {
        "cohort": settings.cohort_of(set_code).model_dump(mode="json"),
        "cards": settings.cards.model_dump(mode="json"),
        "calibration": settings.calibration.model_dump(mode="json", exclude={"threads"}),
        "set": settings.for_set(set_code).model_dump(mode="json", exclude={"max_draft_age_days", "cohort"}),
        "exports": sorted(set(settings.release.exports)),
    }


def policy_in(recorded: dict[str, Any]) -> dict[str, Any]:
    return {name: recorded["set"][name] for name in POLICY} | {"exports": recorded["exports"]}


@cache
def code_version() -> str:
    """Give the package's version and a hash of the code that makes ratings, which changes between versions too."""
    code = (*MATHS, "pipeline/decks/*.py", "pipeline/exports/*.py", "pipeline/stages/*.py")
    return f"{version('draftcal')}+{content_key(code=code)[:12]}"
