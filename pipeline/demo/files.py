"""The demo's input: an invented set's card file and logs, in the formats that real ones have."""

import datetime as dt
from pathlib import Path

import numpy as np

from pipeline.bots.drafts import Drafts
from pipeline.demo.mtgo_log import write_mtgo_logs
from pipeline.demo.scryfall import write_cards
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.demo.world import World

FIRST_DAY = dt.datetime(2026, 1, 5)


def write_logs(
    folder: Path, world: World, skilled: int = 1200, crowd: int = 1200, mtgo: int = 10, seed: int = 0
) -> None:
    """Write that many drafts of each kind. Everyone sits among the crowd; only skill columns tell them apart."""
    folder.mkdir(parents=True, exist_ok=True)
    code, rng = world.set_code, np.random.default_rng(seed)
    write_cards(folder / f"{code}-cards.json", world.cards)
    kinds = ((skilled, world.skilled), (crowd, world.crowd), (mtgo, world.crowd))
    *arena, online = (
        world.drafts(count, int(rng.integers(2**31)), bot, among=world.crowd) for count, bot in kinds
    )
    win_rates = np.concatenate([rng.integers(30, 37, skilled), rng.integers(20, 30, crowd)]) / 50
    seats = [
        Seat(
            rng.bytes(16).hex(),
            FIRST_DAY + dt.timedelta(days=28 * rng.random()),
            games=100,
            win_rate=win_rate,
        )
        for win_rate in win_rates
    ]
    if seats:
        path = folder / f"draft_data_public.{code}.PremierDraft{f'.{seed}' * bool(seed)}.csv.gz"
        write_drafts(path, Drafts.joined(arena), world.names, seats, code)
    if mtgo:
        write_mtgo_logs(folder / "mtgo", online, world.names, code)
