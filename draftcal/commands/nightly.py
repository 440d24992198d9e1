"""The commands that run a night, or a part of one."""

from pathlib import Path
from typing import Annotated

import typer

from draftcal.options import HERE, HomeOption, NeverDownloads, OfflineOption, SetOption
from pipeline.errors import DraftcalError, UsageError
from pipeline.home import Home
from pipeline.text.values import parse_set_code

app = typer.Typer()

SetsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        parser=parse_set_code,
        metavar="CODE",
        help="Download this set, and calibrate it alone; repeat it for several. The default is every loaded set.",
    ),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Publish even if a gate fails.")]
RefitOption = Annotated[bool, typer.Option("--refit", help="Fit even if nothing has changed.")]
DaskOption = Annotated[
    str | None,
    typer.Option(
        "--dask-scheduler", metavar="ADDRESS", help="Read files and calibrate on this Dask cluster."
    ),
]


@app.command()
def run(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="What to load, beside downloads. The default is data/raw.")
    ] = None,
    sets: SetsOption = None,
    force: ForceOption = False,
    refit: RefitOption = False,
    dask_scheduler: DaskOption = None,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Run the nightly flow once: download, ingest, fit, calibrate, check and publish."""
    from flows.launch import run_once

    options = {"sets": sets or [], "offline": offline, "dask_scheduler": dask_scheduler}
    run_once(Home.at(home), paths or (), options | {"force": force, "refit": refit})


@app.command()
def schedule(
    cron: Annotated[str, typer.Option(help="When to run, in cron's five fields.")] = "0 3 * * *",
    timezone: Annotated[
        str,
        typer.Option("--timezone", "--tz", metavar="ZONE", help="The schedule's zone, such as Europe/Paris."),
    ] = "UTC",
    sets: SetsOption = None,
    dask_scheduler: DaskOption = None,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Run the nightly flow on a schedule, until stopped."""
    from flows.launch import run_on_schedule

    options = {"sets": sets or [], "offline": offline, "dask_scheduler": dask_scheduler}
    run_on_schedule(Home.at(home), cron, timezone, options)


@app.command()
def ingest(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Logs, card files, a cube's list, archives or folders. The default is data/raw."),
    ] = None,
    cube: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The cube that these files are of: its list, or its drafts."),
    ] = None,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Load logs and card files, and publish the database."""
    from pipeline.night import NightOptions, run_night
    from pipeline.summary import summary

    night = run_night(Home.at(home), NightOptions(paths=paths or (), cube=cube))
    print(summary(Home.at(home), night))
    if night.loaded and night.loaded.refusals:
        raise typer.Exit(1)


@app.command()
def calibrate(
    set_code: SetOption,
    priors: Annotated[
        list[Path] | None,
        typer.Option(
            "--prior",
            exists=True,
            dir_okay=False,
            help="A set review, or a 17Lands card table to calibrate on; repeat it for several. They replace the set's "
            "earlier priors, and are remembered for later runs.",
        ),
    ] = None,
    forget_priors: Annotated[
        bool, typer.Option("--forget-priors", help="Drop the remembered priors.")
    ] = False,
    force: ForceOption = False,
    refit: RefitOption = False,
    is_dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the gates and what would move, and publish nothing.")
    ] = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Fit, calibrate, check and publish one set."""
    from draftcal.commands.releases import dry_run_text
    from draftcal.project import calibrate_one, require_ratings
    from pipeline.night import NightOptions
    from pipeline.summary import summary

    if priors and forget_priors:
        raise UsageError("Give --prior or --forget-priors, not both.")
    priors = [] if forget_priors else priors or None
    options = NightOptions(sets=[set_code], priors=priors, force=force, refit=refit, is_dry_run=is_dry_run)
    night = calibrate_one(Home.at(home), options)
    (result,) = night.sets
    if is_dry_run:
        print(dry_run_text(Home.at(home), result))
    require_ratings(result)
    if not is_dry_run:
        print(summary(Home.at(home), night))
    if result.failure:
        raise DraftcalError(result.failure)
