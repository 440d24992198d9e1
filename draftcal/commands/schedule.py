from typing import Annotated

import typer

from draftcal.options import HERE, DaskOption, HomeOption, OfflineOption, SetsOption, home_at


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

    run_on_schedule(
        home_at(home), cron, timezone, sets=sets or [], offline=offline, dask_scheduler=dask_scheduler
    )
