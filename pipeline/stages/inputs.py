"""Gathers from the home all that one set's stages are given, and compares it with what made the set's live run."""

import datetime as dt
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from pipeline.cards.names import CardIndex
from pipeline.credit import credit_for
from pipeline.errors import DraftcalError, NotEnoughDataError, NotPublishedError, SettingsError
from pipeline.fingerprint import code_version, fingerprint
from pipeline.home import Home
from pipeline.ratings_file import RatedSet
from pipeline.release.damage import damage_in_run
from pipeline.release.folders import RunFolder
from pipeline.release.ledger import Ledger, SetState, read_ledger
from pipeline.release.runs import read_bots
from pipeline.settings import Settings
from pipeline.stages.cohort import SetData
from pipeline.stages.config import OverridesConfig, SetConfig, policy_in, recorded_settings
from pipeline.stages.fit import Donors


class Change(Enum):
    """How much of a set's live run is out of date."""

    NOTHING = auto()
    POLICY = auto()  # its overrides, its blend or its exports
    CALIBRATION = auto()


@dataclass(frozen=True)
class SetInputs:
    """What pipeline/night.py deals out to a set's stages. No stage is given all of it."""

    data: SetData
    config: SetConfig
    donors: Donors
    credit: str
    settings: dict[str, Any]  # as the run lists them
    state: SetState  # as the night found it
    started_at: dt.datetime

    @property
    def fingerprints(self) -> dict[str, str]:
        """Give the fingerprint of each of the stages' arguments. A run records them as its `inputs`."""
        data = self.data
        config = self.config
        return {
            "data": fingerprint(data),
            "priors": data.prior_files,
            "weights": fingerprint(self.donors),
            "credit": fingerprint(self.credit),
            "settings": fingerprint(replace(config, overrides=OverridesConfig(), exports=())),
            "policy": fingerprint(config.overrides, config.exports),
            "code": code_version(),
        }


def gather_inputs(home: Home, settings: Settings, data: SetData) -> SetInputs:
    set_code = data.set_code
    ledger = read_ledger(home)
    state = ledger.of(set_code)
    if data.unknown_cards and not state.is_held:
        raise NotEnoughDataError(data.unknown_cards)
    own = settings.for_set(set_code)
    donors = Donors(
        weights=_donor(home, ledger, set_code, "weights", own.weights_from),
        ratings=_donor(home, ledger, set_code, "ratings", own.ratings_from),
    )
    credit = credit_for(
        has_datasets="17lands" in data.summary.sources or data.has_game_files,  # every game file is 17Lands'
        has_card_table=data.priors.reviews.has_site_figures,
        is_generated=home.demo_notice.exists() and settings.source_of(set_code) == "DEMO",
        inherited=[donor.credit for donor in (donors.weights, donors.ratings) if donor],
    )
    index = CardIndex(data.priors.cards, data.aliases)
    config = SetConfig.of(settings, set_code, index, has_card_table=bool(data.priors.table))
    recorded = recorded_settings(settings, set_code)
    return SetInputs(data, config, donors, credit, recorded, state, dt.datetime.now(dt.UTC))


def change_since_live_run(home: Home, inputs: SetInputs, refit: bool) -> Change:
    """Compare tonight's fingerprints with the live run's. A held set keeps its calibration whatever they say."""
    run_id = inputs.state.live_run_id
    if not run_id:
        return Change.CALIBRATION
    live = RunFolder.in_history(home, run_id).record
    changed = {name for name, digest in inputs.fingerprints.items() if live.inputs.get(name) != digest}
    changed |= {"policy" if stage.startswith("exports") else stage for stage in live.failed_stages}
    damaged = damage_in_run(RunFolder.of(home, run_id))
    if (refit or changed - {"policy"} or damaged) and not inputs.state.is_held:
        return Change.CALIBRATION
    if damaged:
        raise DraftcalError(
            f"{home.runs / run_id / damaged[0]} is damaged, so no new run can be made from it. "
            f"Roll back to another run, or end the hold with `draftcal rollback --set {live.set_code} --lift`."
        )
    return Change.POLICY if "policy" in changed else Change.NOTHING


def policy_of(settings: Settings, set_code: str) -> dict[str, Any]:
    return policy_in(recorded_settings(settings, set_code))


def stays_held(home: Home, state: SetState, policy: dict[str, Any]) -> bool:
    """Tell whether a set is held, and its policy has not been edited since the rollback.

    It then stays exactly as it was restored, so that a rollback can undo an override too.
    """
    if not state.is_held:
        return False
    last_run = RunFolder.in_history(home, state.runs[-1].run_id)
    return policy == (state.policy or policy_in(last_run.record.settings))


def _donor(home: Home, ledger: Ledger, set_code: str, part: str, donor: str | None) -> RatedSet | None:
    """Read the bots of the set that another takes its weights or its ratings from."""
    if not donor:
        return None
    if donor == set_code:
        raise SettingsError(f"draftcal.toml: {part}_from of {set_code} must name another set.")
    run_id = ledger.live_runs.get(donor)
    rated = read_bots(home, run_id) if run_id else None
    if not rated:
        raise NotPublishedError(
            f"{set_code} takes its {part} from {donor}, which has no ratings. Run `draftcal "
            f"calibrate --set {donor}` first, or remove {part}_from from draftcal.toml."
        )
    return replace(rated, run_id="", deck_values=None)  # which change when its bots do not
