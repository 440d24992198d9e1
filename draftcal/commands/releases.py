"""The commands that look at what is live, and take it back."""

import datetime as dt
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from draftcal.options import HERE, HomeOption, JsonOption, NeverDownloads, PodChoice, PodOption
from pipeline.errors import DraftcalError, UsageError
from pipeline.home import Home
from pipeline.text.terminal import printable, text_table
from pipeline.text.values import parse_set_code

if TYPE_CHECKING:
    from pipeline.outcomes import SetResult
    from pipeline.release.diff import Diff
    from pipeline.release.status import Status

app = typer.Typer()

MOVES_SHOWN = 30
OnlySetOption = Annotated[
    str | None,
    typer.Option("--set", parser=parse_set_code, metavar="CODE", help="The set, if there are several."),
]


@app.command()
def status(as_json: JsonOption = False, home: HomeOption = HERE, offline: NeverDownloads = False) -> None:
    """Show what is live, how old it is, and what failed. Exits with 1 if anything is stale, failed or damaged."""
    from pipeline.release.status import read_status
    from pipeline.settings import load_settings

    found = read_status(Home.at(home), load_settings(Home.at(home).settings_file))
    if as_json:
        print(json.dumps(found.model_dump(mode="json"), indent=2))
    else:
        print("\n".join(map(printable, _status_lines(found))))
    raise typer.Exit(0 if found.is_ok else 1)


@app.command()
def diff(
    old: Annotated[
        str | None, typer.Argument(help="A run's id or a ratings.json. The default is the last live run.")
    ] = None,
    new: Annotated[str | None, typer.Argument(help="Another. The default is the live run.")] = None,
    set_code: OnlySetOption = None,
    as_json: JsonOption = False,
    pod: PodOption = PodChoice.skilled,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Show the cards whose ratings really moved between two runs or files, and why."""
    from pipeline.release import diff as diffs
    from pipeline.release.ledger import read_ledger
    from pipeline.release.rollback import live_set

    folder = Home.at(home)
    if not old:
        old, new = diffs.previous_and_live(folder, live_set(folder, set_code))
    before = diffs.Version.named(folder, old, pod.value)
    new = new or read_ledger(folder).live_runs[live_set(folder, before.set_code)]
    found = diffs.diff(before, diffs.Version.named(folder, new, pod.value))
    print(json.dumps(asdict(found), indent=2) if as_json else _diff_text(found))


@app.command()
def rollback(
    set_code: OnlySetOption = None,
    to: Annotated[
        str | None, typer.Option(metavar="RUN_ID", help="The run to restore. The default is the one before.")
    ] = None,
    lift: Annotated[
        bool, typer.Option("--lift", help="End the hold, so that the next run may refit.")
    ] = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Restore a set's earlier ratings, and hold them until --lift."""
    from pipeline.night import NightOptions, run_night
    from pipeline.release import rollback as rolling
    from pipeline.release.ledger import locked
    from pipeline.release.mending import mend
    from pipeline.settings import load_settings

    if lift and to:
        raise UsageError("Give --to or --lift, not both.")
    folder = Home.at(home)
    load_settings(folder.settings_file)  # which publishing needs, so a fault in it must stop us first
    code = rolling.live_set(folder, set_code)
    with locked(folder):
        mend(folder)
        if not lift:
            run_id = rolling.roll_back(folder, code, to)
            news = (
                f"{code} is back at {run_id}, and held there until `draftcal rollback --set {code} --lift`."
            )
        elif rolling.lift(folder, code):
            news = f"The hold on {code} is lifted. The next run brings its ratings up to date."
        else:
            news = f"{code} was not held."
        run_night(folder, NightOptions())
    print(printable(news))


@app.command()
def unload(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Files, folders, or the start of a sha256. A deleted file is found by name."),
    ],
    undo: Annotated[bool, typer.Option("--undo", help="Bring back what those files gave.")] = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Take back what those files gave, and keep them out until --undo. Nothing is erased."""
    from pipeline.night import NightOptions, run_night
    from pipeline.release.ledger import locked
    from pipeline.settings import load_settings
    from pipeline.stages import ingest

    folder = Home.at(home)
    if not folder.warehouse.exists():
        raise DraftcalError(f"Nothing is loaded in {folder.root}.")
    with locked(folder):
        result = ingest.unload(folder, load_settings(folder.settings_file), paths, undo)
        print(result.summary)
        if run_night(folder, NightOptions()).release:
            print(f"Published {folder.database}\nThe ratings follow at the next `draftcal run`.")


def dry_run_text(home: Home, result: "SetResult") -> str:
    """Say what a calibration would have done: its figures, its gates, and the cards that would move."""
    from pipeline.release import diff as diffs
    from pipeline.summary import figures, labelled

    verdicts = {
        "published": "it would go live",
        "forced": "it would be forced live",
        "failed": "it would FAIL",
    }
    rows = figures(home, result.record) if result.record else {}
    rows |= {gate.name: f"{gate.status}. {gate.message}" for gate in result.gates}
    parts = [labelled(f"{result.set_code}, dry run: {verdicts.get(result.outcome, result.outcome)}.", rows)]
    if result.preview and result.preview.record.parent_run_id:
        versions = (
            diffs.Version.named(home, result.preview.record.parent_run_id, "skilled"),
            diffs.Version.of_preview(result.preview, "skilled"),
        )
        parts.append(_diff_text(diffs.diff(*versions)))
    return "\n\n".join([*parts, "Nothing was recorded or published."])


def _diff_text(found: "Diff") -> str:
    lines = [f"From {found.old} to {found.new}"]
    for title, items in (
        ("Changed", found.changes),
        ("New cards", found.added),
        ("Cards gone", found.removed),
    ):
        if items:
            lines.append(f"{title}: {'; '.join(items)}")
    lines.append(f"Real moves: {len(found.moves)}. Cards within noise: {found.within_noise}.")
    lines = [*map(printable, lines)]
    if found.moves:
        rows = (
            [m.card, f"{m.old:.2f}", f"{m.new:.2f}", f"{m.new - m.old:+.2f}", f"±{m.noise:.2f}", m.cause]
            for m in found.moves[:MOVES_SHOWN]
        )
        lines += ["", text_table(["card", "old", "new", "move", "noise", "cause"], rows, numeric=range(1, 5))]
    if found.order_moves:
        places = (
            [move.card, str(move.old_rank), str(move.new_rank)] for move in found.order_moves[:MOVES_SHOWN]
        )
        lines += [
            "",
            "Real moves in the pick order:",
            text_table(["card", "was", "is"], places, numeric=(1, 2)),
        ]
    if found.moves[MOVES_SHOWN:] or found.order_moves[MOVES_SHOWN:]:
        lines.append(f"These are the largest {MOVES_SHOWN}. `draftcal diff --json` gives all.")
    return "\n".join(lines)


def _status_lines(found: "Status") -> Iterator[str]:
    if found.published_at:
        yield f"Release {found.release}, published {_ago(found.published_at)}"
    if found.is_running:
        yield "A run is under way."
    for each in found.sets:
        if each.fitted_at and each.checked_at:
            marks = {"forced past a failed gate": each.is_forced, "held by a rollback": each.is_held}
            facts = [str(each.run_id), f"fitted {_ago(each.fitted_at)}", f"checked {_ago(each.checked_at)}"]
            yield f"{each.set_code}: {', '.join([*facts, *filter(marks.get, marks)])}"
            yield f"  {each.cohort}"
        if each.newest_draft_at:
            yield f"  Newest draft: {each.newest_draft_at:%Y-%m-%d}"
        yield from (f"  {sentence}" for sentence in each.steered if sentence not in found.problems)
        if each.other_runs:
            yield f"  Can be rolled back to: {', '.join(each.other_runs)}"
    yield from (f"PROBLEM: {line}" for problem in found.problems for line in problem.splitlines())
    if found.is_ok:
        yield "All is well."


def _ago(moment: dt.datetime) -> str:
    minutes = (dt.datetime.now(dt.UTC) - moment).total_seconds() / 60
    if minutes < 120:
        return f"{minutes:.0f} min ago"
    return f"{minutes / 60:.0f} hours ago" if minutes < 48 * 60 else f"{minutes / (24 * 60):.0f} days ago"
