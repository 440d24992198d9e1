"""The processes that `benchmarks.ingest` measures. Each imports only what it uses."""

import csv
import datetime as dt
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

CARDS = 330  # 674 columns, as in a Premier file
PACK_SIZE = 14
POD_SIZE = 8
ROUNDS = 3


def generate(folder: Path, picks: int) -> None:
    from pipeline.cards.card import COLORS, Card
    from pipeline.demo.files import write_cards
    from pipeline.demo.seventeenlands import write_draft_stream

    names = [f"Generated{', the' * (card % 7 == 0)} Card {card}" for card in range(CARDS)]
    cards = [
        Card(name, "common", color, f"{{1}}{{{color}}}", 2, "Creature", printing_set="GEN")
        for name, color in zip(names, COLORS * CARDS, strict=False)
    ]
    write_cards(folder / "cards.json", cards)
    rng = np.random.default_rng(0)
    count = -(-picks // (PACK_SIZE * ROUNDS))
    parts = (_drafts(rng, min(2000, count - start)) for start in range(0, count, 2000))
    write_draft_stream(folder / "draft_data_public.GEN.PremierDraft.csv.gz", parts, names, "GEN")


def _drafts(rng: np.random.Generator, count: int) -> tuple[Any, list[Any]]:
    """Each seat has a pod of its own, whose packs are emptied in their shuffled order."""
    from pipeline.bots.drafts import NO_CARD, Drafts, DraftShape
    from pipeline.demo.seventeenlands import Seat

    opened = rng.integers(CARDS, size=(count, ROUNDS, POD_SIZE, PACK_SIZE))
    packs = np.full((count, ROUNDS, PACK_SIZE, PACK_SIZE), NO_CARD, np.int16)
    for pick in range(PACK_SIZE):
        packs[:, :, pick, : PACK_SIZE - pick] = opened[:, :, pick % POD_SIZE, pick:]
    packs = packs.reshape(count, -1, PACK_SIZE)
    shape = DraftShape(PACK_SIZE, POD_SIZE, ROUNDS)
    picks = packs[:, :, 0]
    seats = [
        Seat(
            rng.bytes(16).hex(),
            dt.datetime(2025, 1, 1) + dt.timedelta(seconds=second),
            "gold",
            100,
            rate,
            4,
            3,
        )
        for second, rate in zip(
            rng.integers(5_000_000, size=count).tolist(),
            (rng.integers(20, 36, count) / 50).tolist(),
            strict=True,
        )
    ]
    return Drafts(shape, picks, packs, np.ones(picks.shape, bool), np.ones(count)), seats


def with_draftcal(file: Path) -> Iterator[Any]:
    from pipeline.logs.schema import PICKS
    from tests.logs import read_logs

    for batches in read_logs(file):
        yield from (batch.rows for batch in batches if batch.table is PICKS)


def with_polars(file: Path, is_chunked: bool) -> Iterator[Any]:
    """Narrow rows too, by the cheapest way found: typed columns, no pools, and no check of any row."""
    import polars as pl
    import pyarrow as pa
    from isal import igzip

    with igzip.open(file) as stream:
        header = next(csv.reader([stream.readline().decode()]))
        counts = [name for name in header if name.startswith("pack_card_")]
        facts = [
            name for name in header if not name.startswith(("pack_card_", "pool_", "pick_main", "pick_side"))
        ]
        schema = {
            name: pl.Int8 if name.startswith(("pack_", "pool_", "pick_n")) else pl.String for name in header
        }
        if is_chunked:
            chunks = iter(lambda: stream.read(16 << 20) + stream.readline(), b"")
            scans = (pl.scan_csv(chunk, has_header=False, schema=schema) for chunk in chunks)
            frames: Any = (scan.select(facts + counts).collect() for scan in scans)
        else:
            frames = (
                pl.scan_csv(file, schema=schema).select(facts + counts).collect_batches(chunk_size=20_000)
            )
        for frame in frames:
            matrix = frame.select(counts).to_numpy(order="c").ravel()
            places = np.flatnonzero(matrix != 0)
            places = np.repeat(places, matrix[places])
            starts = np.searchsorted(places, np.arange(len(frame) + 1) * len(counts))
            packs = pa.ListArray.from_arrays(starts, (places % len(counts)).astype(np.int32))
            yield frame.select(facts).to_arrow().append_column("pack", packs).combine_chunks().to_batches()[0]


def main(part: str, path: str, picks: str = "0") -> None:
    if part == "generate":
        return generate(Path(path), int(picks))
    batches = (
        with_draftcal(Path(path)) if part == "draftcal" else with_polars(Path(path), part == "polars-chunks")
    )
    rows, offered = np.sum([(len(batch), len(batch["pack"].values)) for batch in batches], axis=0)
    return print(f"{rows:,} picks from {offered:,} cards on offer")


if __name__ == "__main__":
    main(*sys.argv[1:])
