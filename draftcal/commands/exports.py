"""The commands that hand the bots to other programs."""

from pathlib import Path
from typing import Annotated, get_args

import typer

from draftcal.options import (
    HERE,
    HomeOption,
    JsonOption,
    NeverDownloads,
    OverwriteOption,
    PodChoice,
    PodOption,
    SetOption,
)
from pipeline.choices import ExportFormat
from pipeline.home import Home
from pipeline.outputs import check_outputs, write_noted

app = typer.Typer()

FormatOption = Annotated[
    str,
    typer.Option(
        "--format",
        metavar="|".join(get_args(ExportFormat)),
        help="The simulator whose file it is. xmage is release 1.4.61, and xmage-next its later bot.",
    ),
]


@app.command()
def export(
    set_code: SetOption,
    format_name: FormatOption,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The file to write.")],
    basic_lands: Annotated[
        bool, typer.Option(help="For Forge: fix each edition's scale with a row for a basic land.")
    ] = True,
    as_json: JsonOption = False,
    pod: PodOption = PodChoice.skilled,
    overwrite: OverwriteOption = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Write ratings calibrated for another simulator's bot, and score them."""
    from draftcal import grade_output
    from pipeline.exports.format import format_named
    from pipeline.play.grade import live_calibrator
    from pipeline.settings import load_settings

    folder = Home.at(home)
    format_ = format_named(format_name)
    # Whether an existing file may be replaced depends on the new text, so `write_noted` checks that.
    check_outputs({"--out": out}, folder, overwrite=True)
    calibrator = live_calibrator(
        folder, load_settings(folder.settings_file), set_code, pod.value, basic_lands
    )
    text = calibrator.calibrated(format_)
    graded = calibrator.grade(format_, text)
    write_noted(folder, out, text, overwrite)
    others = {"APN order": calibrator.grade(format_, calibrator.in_apn_order(format_)).metrics}
    installation = format_.installation(calibrator.exported)
    if as_json:
        print(grade_output.as_json(calibrator, graded, others, path=str(out), installation=installation))
    else:
        print(f"{grade_output.as_text(calibrator, format_, graded, others)}\n\nWrote {out}. {installation}")


@app.command()
def grade(
    file: Annotated[Path, typer.Argument(help="A ratings file for Forge, XMage or Draftmancer.")],
    set_code: SetOption,
    format_name: FormatOption,
    as_json: JsonOption = False,
    pod: PodOption = PodChoice.skilled,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Show how far a ratings file drafts from the humans, beside draftcal's own."""
    from draftcal import grade_output
    from pipeline.exports.format import format_named
    from pipeline.play.grade import grade_file, live_calibrator
    from pipeline.settings import load_settings

    folder = Home.at(home)
    format_ = format_named(format_name)
    calibrator = live_calibrator(folder, load_settings(folder.settings_file), set_code, pod.value)
    graded = grade_file(calibrator, format_, file)
    others = {
        "draftcal export": calibrator.grade(format_, calibrator.calibrated(format_)).metrics,
        "APN order": calibrator.grade(format_, calibrator.in_apn_order(format_)).metrics,
        "draftcal's bot": calibrator.grade_own_bot(),
    }
    if as_json:
        print(grade_output.as_json(calibrator, graded, others))
    else:
        print(grade_output.as_text(calibrator, format_, graded, others))


@app.command()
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
    offline: NeverDownloads = False,
) -> None:
    """Serve the bots over HTTP, to Draftmancer or to your own program."""
    from draftcal.server.listen import run_server

    run_server(Home.at(home), pod.value, host, port, (token or "").strip() or None, access_log)
