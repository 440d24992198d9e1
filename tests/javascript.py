"""Runs the bot in JavaScript, which is the second implementation that Python's is held to."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD
from pipeline.bots.personality import ASSUMED_POPULATION, TRAITS

ROOT = Path(__file__).parents[1]


def program(name):
    """The path of node or npm."""
    found = shutil.which(name)
    if not found:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"There is no {name} on PATH, so the JavaScript cannot be tested")
    return found


def run(name, *arguments, **options):
    """What node or npm prints. It must succeed."""
    result = subprocess.run([program(name), *arguments], capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def ask(**request):
    return json.loads(run("node", ROOT / "tests/js/answer.js", input=json.dumps(request, default=str)))


def personality_of(bot, traits):
    """A row of traits as JavaScript takes it, in standard deviations."""
    spread = (bot.population or ASSUMED_POPULATION).spread
    deviations = np.divide(traits[:-1], spread, out=np.zeros(len(TRAITS)), where=spread > 0)
    return dict(zip(TRAITS, deviations.tolist(), strict=True)) | {"taste_seed": int(traits[-1])}


def as_lists(drafts, row):
    """One draft's packs and picks, up to its first gap."""
    picks = [*drafts.picks[row].tolist(), NO_CARD]
    picks = picks[: picks.index(NO_CARD)]
    packs = [pack[pack != NO_CARD].tolist() for pack in drafts.packs[row, : len(picks)]]
    return {"packs": packs, "picks": picks}


def simulated_picks(ratings, boosters, pods, **options):
    """What each seat took in pods of JavaScript's seats, as (pods, pod_size, turns)."""
    return np.array(ask(ratings=ratings, boosters=boosters, pods=pods, options=options))


def apn_gaps(first, second, shape, cards):
    """How far each card's APN differs between two arrays of picks, in standard errors with the pod as the unit."""

    def apn_and_variance(picks):
        times = np.array([np.bincount(pod.ravel(), minlength=cards) for pod in picks])
        numbers = np.tile(shape.pick_numbers, shape.pod_size)
        totals = np.array([np.bincount(pod.ravel(), numbers, cards) for pod in picks])
        count = np.maximum(times.sum(0), 1)
        apn = totals.sum(0) / count
        return apn, np.square(totals - apn * times).sum(0) / count**2, count

    apn, variance, count = apn_and_variance(first)
    other_apn, other_variance, other_count = apn_and_variance(second)
    is_compared = (np.minimum(count, other_count) >= 30) & (variance + other_variance > 0)
    return (apn - other_apn)[is_compared] / np.sqrt(variance + other_variance)[is_compared]
