"""Card tables as 17Lands would publish them for a generated set."""

import csv

import numpy as np

from pipeline.bots.simulator import simulate
from pipeline.calibration.card_table import CardTable
from pipeline.calibration.pick_stats import PickStats

HEADER = {
    "# Seen": "times_seen",
    "ALSA": "alsa",
    "# Picked": "times_picked",
    "ATA": "ata",
    "# GIH": "games_in_hand",
}


def table_of(world, boosters=None, without=(), pods=1500):
    """Tabulate pods of the world's skilled bot. Basic lands are absent, and so are the columns in `without`."""
    stats = PickStats.of_pods(simulate(world.skilled, boosters or world.boosters, pods, 0), len(world.cards))
    played = 2.3 / (1 + np.exp(6 * (stats.apn / stats.shape.picks_per_round - 0.65)))
    figures = (
        stats.apn,
        stats.alsa,
        stats.times_picked,
        stats.times_seen,
        np.rint(played * stats.times_picked),
    )
    is_listed = ~world.skilled.features.is_basic & (stats.times_picked > 0)
    columns = zip(CardTable.__annotations__, figures, strict=True)
    return CardTable(**{name: np.where(is_listed & (name not in without), x, np.nan) for name, x in columns})


def write_table(path, world, table):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(["Name", *HEADER])
        for c in np.flatnonzero(table.is_listed):
            cells = (getattr(table, name)[c] for name in HEADER.values())
            writer.writerow([world.names[c], *("" if np.isnan(x) else f"{round(x, 2):g}" for x in cells)])
    return path
