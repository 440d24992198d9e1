from pathlib import Path
from typing import Annotated

import typer

from draftcal.options import HERE, HomeOption, OfflineOption, home_at


def ingest(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Logs, card files, archives or folders. The default is data/raw."),
    ] = None,
    cube: Annotated[
        str | None, typer.Option(metavar="NAME", help="The set code to give the cube drafts in these files.")
    ] = None,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Load logs and card files, and publish the database."""
    from pipeline.release.lock import locked
    from pipeline.settings import load_settings
    from pipeline.stages import ingest as step
    from pipeline.stages.publish import publish

    place = home_at(home)
    settings = load_settings(place.settings_file)
    with locked(place):
        result = step.ingest(place, settings, paths or (), cube)
        is_published = publish(place, settings)
    print(result.summary)
    print(f"Published {place.database}" if is_published else "Nothing changed, so the release stands.")
    if result.refusals:
        raise typer.Exit(1)
