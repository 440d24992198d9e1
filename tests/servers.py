"""A real `draftcal serve`, and a stand-in for the Draftmancer that would call it."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np

from pipeline.bots.drafts import Pods, passing_order
from pipeline.calibration.pick_stats import PickStats, rms
from pipeline.warehouse.database import open_release_database

PATIENCE_SECONDS = 120


@contextmanager
def serving(home, log_file, *options, token=""):
    """The address of a server on a free loopback port. All else that it prints goes to `log_file`."""
    command = [sys.executable, "-m", "draftcal", "serve", "--home", home.root, "--offline", "--port", "0"]
    environment = os.environ | {"DRAFTCAL_TOKEN": token}
    with (
        log_file.open("a") as log,
        subprocess.Popen(
            [*command, *options], env=environment, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        try:
            greeting = process.stdout.readline()
            assert greeting.startswith("Listening on "), log_file.read_text()
            yield greeting.split()[-1]
        finally:
            process.terminate()
            log.write(process.stdout.read())


def wait_until(is_done):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Session:
    """One pod of bots, run as Draftmancer runs it. Each turn, send its `requests` and `take` the scores."""

    def __init__(self, cards, boosters, seed):
        self.shape = boosters.shape
        self.turn = 0
        self.rng = np.random.default_rng(seed)
        self.ids = [card.oracle_id for card in cards]
        self.openers = passing_order(self.shape)
        self.packs = self.rng.permuted(boosters.open(1, self.rng)[0], axis=2)
        self.picked = [[] for _ in self.openers]
        self.seen = [[] for _ in self.openers]

    @property
    def is_over(self):
        return self.turn == self.shape.turns

    def requests(self):
        return [{"drafterState": self._state(seat)} for seat in range(self.shape.pod_size)]

    def take(self, scores_by_seat):
        for seat, scores in enumerate(scores_by_seat):
            pack = self._in_hand(seat)
            place = np.argmax(scores)
            assert len(scores) == len(pack)
            assert min(scores) > 0
            self.seen[seat].append(self._sighting(seat))
            self.picked[seat].append(self.ids[pack[place]])
            pack[[0, place]] = pack[[place, 0]]
        self.turn += 1

    def _state(self, seat):
        now = self._sighting(seat)
        return {
            "cardsInPack": now["pack"],
            "picked": [*self.picked[seat]],
            "seen": [*self.seen[seat], now],
            **{key: now[key] for key in ("packNum", "pickNum", "numPicks")},
            "numPacks": self.shape.rounds,
            "seed": int(self.rng.integers(65536)),
        }

    def _sighting(self, seat):
        round_, place = divmod(self.turn, self.shape.cards_per_round)
        pack = [self.ids[c] for c in self._in_hand(seat).tolist()]
        return {"packNum": round_, "pickNum": place, "numPicks": self.shape.pack_size, "pack": pack}

    def _in_hand(self, seat):
        round_, place = divmod(self.turn, self.shape.cards_per_round)
        return self.packs[round_, self.openers[seat, self.turn], place:]


def gap_to_target(home, rated, sessions):
    """The sessions' APN against the skilled pod's target: in picks, and in units of their own sampling error."""
    query = "SELECT card, target_apn FROM ratings WHERE set_code = ? AND pod_type = 'skilled'"
    with open_release_database(home.database) as release:
        targets = dict(release.execute(query, [rated.set_code]).fetchall())
    bots = PickStats.of_pods(Pods(rated.shape, np.stack([each.packs for each in sessions])), len(rated.cards))
    gaps = bots.apn - np.array([targets[card.name] for card in rated.cards], float)
    return rms(gaps[bots.is_well_known]), rms((gaps / bots.apn_se)[bots.is_well_known])
