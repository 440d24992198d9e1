from pathlib import Path
from typing import Annotated

import typer

from draftcal.options import (
    HERE,
    FormatOption,
    HomeOption,
    JsonOption,
    OfflineOption,
    PodChoice,
    PodOption,
    SetOption,
    home_at,
)


def export(
    set_code: SetOption,
    format_name: FormatOption,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The file to write.")],
    basic_lands: Annotated[
        bool, typer.Option(help="For Forge: fix each edition's scale with a row for a basic land.")
    ] = True,
    is_json: JsonOption = False,
    pod: PodOption = PodChoice.skilled,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Write ratings calibrated for another simulator's bot, and score them."""
    from draftcal import grades
    from pipeline.exports.format import format_named
    from pipeline.play.simulate import replacing
    from pipeline.settings import load_settings
    from pipeline.stages.exports import live_bench

    place, format_ = home_at(home), format_named(format_name)
    bench = live_bench(place, load_settings(place.settings_file), set_code, pod.value, basic_lands)
    with replacing(out) as stream:
        text = bench.calibrated(format_)
        graded = bench.grade(format_, text)
        stream.write(text.encode())
    others = {"APN order": bench.grade(format_, bench.in_apn_order(format_)).scorecard}
    installation = format_.installation(bench.subject)
    if is_json:
        print(grades.as_json(bench, graded, others, path=str(out), installation=installation))
    else:
        print(f"{grades.as_text(bench, format_, graded, others)}\n\nWrote {out}. {installation}")
