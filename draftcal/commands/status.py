import datetime as dt
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from draftcal.options import HERE, HomeOption, OfflineOption, home_at
from pipeline.text.terminal import printable

if TYPE_CHECKING:
    from pipeline.release.status import Status


def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for a monitor.")] = False,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Show what is live, how old it is, and what failed. Exits with 1 if anything is stale or failed."""
    from pipeline.release.status import read_status
    from pipeline.settings import load_settings

    place = home_at(home)
    found = read_status(place, load_settings(place.settings_file).release.stale_after_hours)
    if as_json:
        print(json.dumps(found.model_dump(mode="json"), indent=2))
    else:
        print("\n".join(map(printable, _lines(found))))
    raise typer.Exit(0 if found.is_ok else 1)


def _lines(found: "Status") -> Iterator[str]:
    if found.published_at:
        yield f"Release {found.release}, published {_ago(found.published_at)}"
    if found.is_running:
        yield "A run is under way."
    for each in found.sets:
        if each.fitted_at and each.checked_at:
            marks = ", forced past a failed gate" * each.is_forced + ", held by a rollback" * each.is_held
            ages = f"fitted {_ago(each.fitted_at)}, checked {_ago(each.checked_at)}"
            yield f"{each.set_code}: {each.run_id}, {ages}{marks}"
            yield f"  {each.cohort}"
        if each.other_runs:
            yield f"  Can be rolled back to: {', '.join(each.other_runs)}"
    yield from [f"PROBLEM: {line}" for problem in found.problems for line in problem.splitlines()] or [
        "All is well."
    ]


def _ago(moment: dt.datetime) -> str:
    minutes = (dt.datetime.now(dt.UTC) - moment).total_seconds() / 60
    if minutes < 120:
        return f"{minutes:.0f} min ago"
    return f"{minutes / 60:.0f} hours ago" if minutes < 48 * 60 else f"{minutes / (24 * 60):.0f} days ago"
