from pathlib import Path
from typing import Annotated

import typer

from draftcal.options import HERE, HomeOption, OfflineOption, PodChoice, PodOption, SetOption, home_at


def evaluate(
    logs: Annotated[
        list[Path], typer.Argument(exists=True, metavar="LOG...", help="Logs, or folders of them.")
    ],
    set_code: SetOption,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The CSV file to write.")],
    pod: PodOption = PodChoice.skilled,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Score the published bot on logs, without loading them."""
    from pipeline.errors import UsageError
    from pipeline.play import evaluate as step

    if out.resolve() in {log.resolve() for log in logs}:
        raise UsageError(f"--out would overwrite the log {out}. Name another file.")
    result = step.evaluate(home_at(home), set_code, pod.value, logs, out)
    share = f" ({result.hits / result.choices:.1%})" if result.choices else ""
    print(
        f"The bot agrees with {result.hits:,} of {result.choices:,} picks{share} in {result.drafts:,} drafts."
    )
    print(f"Wrote {out}")
