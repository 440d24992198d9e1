from pathlib import Path
from typing import Annotated

import typer

from draftcal.options import HERE, ForceOption, HomeOption, OfflineOption, RefitOption, SetOption, home_at
from pipeline.errors import DraftcalError, UsageError


def calibrate(
    set_code: SetOption,
    priors: Annotated[
        list[Path] | None,
        typer.Option(
            "--prior",
            exists=True,
            dir_okay=False,
            help="Review grades or ratings to start from; repeat it for several. They replace the set's "
            "earlier priors, and are remembered for later runs.",
        ),
    ] = None,
    forget_priors: Annotated[
        bool, typer.Option("--forget-priors", help="Drop the priors that are remembered.")
    ] = False,
    force: ForceOption = False,
    refit: RefitOption = False,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Calibrate, check and publish one set."""
    from pipeline.release.lock import locked
    from pipeline.settings import load_settings
    from pipeline.stages.publish import publish
    from pipeline.stages.refit import Result, Wishes, calibrate_set
    from pipeline.stages.summary import summary
    from pipeline.text.terminal import printable

    if priors and forget_priors:
        raise UsageError("Give --prior or --forget-priors, not both.")
    place = home_at(home)
    settings = load_settings(place.settings_file)
    if not place.warehouse.exists():
        raise DraftcalError(f"Nothing is loaded in {place.root}. Run `draftcal ingest` first.")
    with locked(place):
        wishes = Wishes(is_named=True, force=force, refit=refit)
        outcome = calibrate_set(place, settings, set_code, wishes, [] if forget_priors else priors or None)
        is_published = publish(place, settings) is not None
    if outcome.result in (Result.failed, Result.held):
        raise DraftcalError(printable(f"{set_code} has no new ratings. {outcome.message}"))
    print(summary(place, [outcome], is_published))
