"""docs/ratings-json.md is enough to write the bot."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import DraftShape
from pipeline.bots.personality import TRAITS
from pipeline.bots.scorer import PickScorer, PickState
from pipeline.bots.simulator import simulate
from pipeline.errors import NewerFormatError, RefusedFileError
from pipeline.ratings_file import RatedSet, read_ratings, write_ratings
from tests.bots import WORLD, busy_bot
from tests.plain_bot import PlainBot

PAGE = Path(__file__).parents[2] / "docs" / "ratings-json.md"


def written(folder, bot, shape=WORLD.boosters.shape):
    write_ratings(folder / "ratings.json", RatedSet("DEMO", "run", "", shape, WORLD.cards, {"skilled": bot}))
    return folder / "ratings.json"


@pytest.mark.parametrize(
    ("shape", "changes"),
    [(DraftShape(), {}), (DraftShape(), {"is_core": True, "tiers": None}), (DraftShape(15, 4, 2, 2, 1), {})],
    ids=["full", "core without rails", "pick two"],
)
def test_a_bot_written_from_the_page_gives_our_scores(tmp_path, shape, changes):
    bot, rng = replace(busy_bot(), **changes), np.random.default_rng(0)
    weights = bot.weights.to_vector()
    bot = replace(
        bot, weights=bot.weights.with_vector(weights + rng.normal(0, 0.01, len(weights)))
    )  # none is 0
    file, scorer = json.loads(written(tmp_path, bot, shape).read_bytes()), PickScorer(bot, shape)
    drafts, barred = simulate(bot, Boosters.by_rarity(WORLD.cards, shape), 1, seed=0).drafts()[:3], 0
    for seat, (picks, padded) in enumerate(zip(drafts.picks.tolist(), drafts.packs, strict=True)):
        traits, packs = bot.population.seeded(seat), [pack[pack >= 0].tolist() for pack in padded]
        picks, packs = picks + picks[:2], packs + packs[:2]  # longer than the set's own draft
        packs[5] = []  # not known
        plain = PlainBot(file, traits=zip(TRAITS, traits.tolist(), strict=True))
        for turn, pack in enumerate(packs):
            scores, is_allowed = plain.look(pack)
            if pack:
                advice = scorer.score(PickState(pack, picks[:turn], packs[:turn], traits))
                assert scores == pytest.approx(advice.scores, abs=0.002)
                assert plain.chance == pytest.approx(advice.chances, abs=0.001)
                assert is_allowed == advice.is_allowed.tolist()
            barred += is_allowed.count(False)
            plain.take(picks[turn])
    assert bool(barred) == (bot.tiers is not None)


def test_the_page_names_every_field_job_and_trait(tmp_path):
    file = json.loads(written(tmp_path, busy_bot()).read_bytes())
    tables = (
        file["shape"],
        file["strategies"][0],
        file["cards"][0],
        file["weights"],
        file["bots"]["skilled"],
    )
    names = set().union(file, *tables, file["population"], file["jobs"], file["population"]["traits"])
    assert names - set(re.findall(r"`(\w+)`", PAGE.read_text(encoding="utf-8"))) == set()


@pytest.mark.parametrize(
    ("damage", "error", "message"),
    [
        (lambda text: text[:1000], RefusedFileError, "damaged"),
        (lambda text: text.replace('"rating":[', '"rating":[0,'), RefusedFileError, "do not match the cards"),
        (lambda text: re.sub(r'"hedge":\[[^,]*', '"hedge":[NaN', text), RefusedFileError, "not finite"),
        (lambda text: text.replace('"format_version":1', '"format_version":2'), NewerFormatError, "Upgrade"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, damage, error, message):
    path = written(tmp_path, busy_bot())
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(error, match=message):
        read_ratings(path)
