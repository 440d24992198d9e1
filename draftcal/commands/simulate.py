from pathlib import Path
from typing import Annotated

import typer

from draftcal.options import (
    HERE,
    FlatOption,
    HomeOption,
    OfflineOption,
    PersonalitiesOption,
    PodChoice,
    PodOption,
    ReplayOption,
    SetOption,
    home_at,
)
from pipeline.errors import UsageError


def simulate(
    set_code: SetOption,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The .parquet or .csv file to write.")],
    pods: Annotated[
        int, typer.Option(min=1, max=2**31 - 1, help="How many pods to draft.", metavar="N")
    ] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same drafts.", metavar="K")] = 0,
    pod: PodOption = PodChoice.skilled,
    cohort_seat: Annotated[
        bool,
        typer.Option(
            "--cohort-seat", help="Put the cohort's fitted bot in seat 1, as when the field pod is checked."
        ),
    ] = False,
    flat: FlatOption = False,
    personality: PersonalitiesOption = None,
    replay: ReplayOption = None,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Write all-bot drafts, one row for each card taken."""
    from pipeline.play.seating import pod_config
    from pipeline.play.simulate import check_writable, replacing, write_picks

    if replay and replay.resolve() == out.resolve():
        raise UsageError("--out and --replay name the same file. Give the replay a name of its own.")
    table = pod_config(
        home_at(home), set_code, pod.value, personality or (), is_flat=flat, has_cohort_seat=cohort_seat
    )
    if replay:
        check_writable(replay)
    first = write_picks(table, pods, seed, out)
    shape = table.boosters.shape
    print(f"Wrote {pods * shape.pod_size * shape.turns:,} picks to {out}")
    if replay:
        from pipeline.play.simulate import decks_of, replay_of

        with replacing(replay) as page:
            page.write(replay_of(table, first, decks_of(table, first), seed))
        print(f"Wrote the first pod's replay to {replay}")
