from typing import Annotated

import typer

from draftcal.options import HERE, HomeOption, OfflineOption, home_at
from pipeline.errors import UsageError


def rollback(
    set_code: Annotated[
        str | None,
        typer.Option("--set", parser=str.upper, metavar="CODE", help="The set, if there are several."),
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="RUN_ID", help="The run to restore. The default is the one before.")
    ] = None,
    lift: Annotated[
        bool, typer.Option("--lift", help="End the hold, so that the next run may refit.")
    ] = False,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Restore a set's earlier ratings, and hold them until --lift."""
    from pipeline.release.lock import locked
    from pipeline.settings import load_settings
    from pipeline.stages import rollback as step
    from pipeline.stages.publish import publish

    if lift and to:
        raise UsageError("Give --to or --lift, not both.")
    place = home_at(home)
    settings, code = load_settings(place.settings_file), step.set_to_change(place, set_code)
    with locked(place):
        if not lift:
            run_id = step.roll_back(place, code, to)
            news = (
                f"{code} is back at {run_id}, and held there until `draftcal rollback --set {code} --lift`."
            )
        elif step.lift(place, code):
            news = f"The hold on {code} is lifted. The next run brings its ratings up to date."
        else:
            news = f"{code} was not held."
        publish(place, settings)
    print(news)
