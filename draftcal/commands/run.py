from pathlib import Path
from typing import Annotated

import typer

from draftcal.options import (
    HERE,
    DaskOption,
    ForceOption,
    HomeOption,
    OfflineOption,
    RefitOption,
    SetsOption,
    home_at,
)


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
    """Run the nightly flow once: download, ingest, calibrate, check and publish."""
    from flows.launch import run_once

    run_once(
        home_at(home),
        paths or (),
        sets=sets or [],
        offline=offline,
        force=force,
        refit=refit,
        dask_scheduler=dask_scheduler,
    )
