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


def grade(
    file: Annotated[Path, typer.Argument(help="A ratings file for Forge, XMage or Draftmancer.")],
    set_code: SetOption,
    format_name: FormatOption,
    is_json: JsonOption = False,
    pod: PodOption = PodChoice.skilled,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Show how far a ratings file drafts from the humans, beside draftcal's own."""
    from draftcal import grades
    from pipeline.exports.format import format_named
    from pipeline.settings import load_settings
    from pipeline.stages.exports import grade_file, live_bench

    place, format_ = home_at(home), format_named(format_name)
    bench = live_bench(place, load_settings(place.settings_file), set_code, pod.value)
    graded = grade_file(bench, format_, file)
    others = {
        "draftcal export": bench.grade(format_, bench.calibrated(format_)).scorecard,
        "APN order": bench.grade(format_, bench.in_apn_order(format_)).scorecard,
        "draftcal's bot": bench.grade_own_bot(),
    }
    print(
        grades.as_json(bench, graded, others) if is_json else grades.as_text(bench, format_, graded, others)
    )
