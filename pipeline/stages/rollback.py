"""Restoring a set's earlier ratings, and holding them. The caller holds the lock, and publishes."""

from pipeline.errors import DraftcalError, NotPublishedError, UsageError
from pipeline.home import Home
from pipeline.release.ledger import Entry, editing, read_ledger, restorable


def set_to_change(home: Home, set_code: str | None) -> str:
    """The set named, or the only one that there is."""
    live = read_ledger(home).live_runs
    if set_code is None and len(live) > 1:
        raise UsageError(f"Name the set with --set: one of {', '.join(live)}.")
    set_code = set_code or next(iter(live), None)
    if set_code not in live:
        raise NotPublishedError(
            f"{home.root} has no ratings for {set_code or 'any set'}. `draftcal status` shows what is live."
        )
    return set_code


def roll_back(home: Home, set_code: str, run_id: str | None = None) -> str:
    """Go to `run_id`, or else to the run that was live before this one, and give its id."""
    with editing(home, set_code) as state:
        kept = restorable(home, state)
        place = [entry.run_id for entry in state.runs].index(state.live_run_id or "")
        earlier = [entry for entry in state.runs[:place] if entry in kept and entry.status != "rolled_back"]
        target = _named(kept, run_id) if run_id else earlier[-1] if earlier else None
        if not target:
            raise DraftcalError(
                f"{set_code} has no earlier ratings to go back to. release.keep sets how many runs are kept."
            )
        state.runs[place].status = "rolled_back"
        target.status = "forced" if target.faults else "published"
        state.live_run_id, state.is_held, state.failure = target.run_id, True, None
    return target.run_id


def lift(home: Home, set_code: str) -> bool:
    """End the hold, and tell whether there was one."""
    with editing(home, set_code) as state:
        was_held, state.is_held = state.is_held, False
    return was_held


def _named(kept: list[Entry], run_id: str) -> Entry:
    for entry in kept:
        if entry.run_id == run_id:
            return entry
    raise UsageError(f"{run_id} cannot be restored. These can: {', '.join(entry.run_id for entry in kept)}.")
