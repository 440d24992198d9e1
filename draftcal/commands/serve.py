from typing import Annotated

import typer

from draftcal.options import HERE, HomeOption, OfflineOption, PodChoice, PodOption, home_at


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(
            envvar="DRAFTCAL_TOKEN", help="Asked of every request but /version. Prefer the variable."
        ),
    ] = None,
    access_log: Annotated[bool, typer.Option(help="Log each request's route, status and time.")] = False,
    pod: PodOption = PodChoice.skilled,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Serve the bots over HTTP, to Draftmancer or to your own program."""
    from draftcal.server.listen import run_server

    run_server(home_at(home), pod.value, host, port, (token or "").strip() or None, access_log)
