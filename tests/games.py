"""Generated games, in which it is known what wins."""

import datetime as dt
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit

from pipeline.cards.card import PAIRS
from pipeline.cards.costs import LAND_TYPES, is_castable
from pipeline.cards.roles import roles
from pipeline.decks.values import PlayedDecks
from pipeline.demo.seventeenlands import Seat
from pipeline.demo.world import invent_world
from tests.game_files import Games, write_games
from tests.homes import SET, rows

SPELLS = 23
OPENING = 7
SEEN = 16


@dataclass(frozen=True)
class Truth:
    """Log-odds of winning a game, beside the pilot's skill; and how pilots build."""

    card_values: float = 0.0  # for a unit of mean card value
    removal: float = 0.0  # for each such card in the deck
    cheap_creatures: float = 0.0
    synergy: float = 0.0  # for a unit of mean synergy
    in_hand: dict = field(default_factory=dict)  # by card, for each copy that is drawn
    liked: dict = field(default_factory=dict)  # by card: what pilots add to its value when they build
    experts_like_removal: float = 0.0  # the same for removal, for each unit of skill


@dataclass(frozen=True)
class Season:
    decks: PlayedDecks  # one for each pool
    games: Games


def with_synergy(world):
    enables, rewards = np.random.default_rng(1).normal(0, 0.5, (2, *world.skilled.ratings.enables.shape))
    ratings = replace(world.skilled.ratings, enables=enables, rewards=rewards)
    return replace(world, skilled=replace(world.skilled, ratings=ratings))


def random_pools(world, count, seed=0):
    """Draft pools without a draft: 31 spells of one pair, and 11 cards of any kind."""
    rng = np.random.default_rng(seed)
    choices = [np.flatnonzero(column) for column in _castable(world).T]
    own = [rng.choice(choices[pair], 31) for pair in rng.integers(len(PAIRS), size=count)]
    return np.hstack([own, rng.integers(len(world.cards), size=(count, 11))])


def play(world, pools, truth, seed=0, games_each=6):
    """Each pilot plays the best 23 spells of the pool's best pair, as they see them."""
    rng = np.random.default_rng(seed)
    count = len(pools)
    ratings = world.skilled.ratings
    is_removal = np.array(["removal" in roles(card) for card in world.cards])
    is_cheap = np.array(["creature" in roles(card) and card.mana_value <= 2 for card in world.cards])
    castable = _castable(world)
    skill = rng.normal(0.2, 0.3, count)
    taste = rng.normal(0, 0.7, pools.shape) + _by_card(world, truth.liked)[pools]
    taste += truth.experts_like_removal * skill[:, None] * is_removal[pools]
    pair = castable[pools].sum(1).argmax(1)[:, None]
    liking = np.where(castable[pools, pair], ratings.value[pools, pair] + taste, -np.inf)
    spells = np.take_along_axis(pools, np.argsort(-liking)[:, :SPELLS], 1)

    together = ratings.synergy[spells[:, :, None], spells[:, None, :]] * (1 - np.eye(SPELLS))
    edge = (
        truth.card_values * ratings.value[spells, pair].mean(1)
        + truth.removal * is_removal[spells].sum(1)
        + truth.cheap_creatures * is_cheap[spells].sum(1)
        + truth.synergy * together.sum((1, 2)) / SPELLS**1.5
    )
    basics = np.array([[world.names.index(LAND_TYPES[color]) for color in each] for each in PAIRS])
    decks = np.hstack([spells, basics[pair[:, 0]].repeat([9, 8], 1)]).astype(np.int16)
    seats = np.arange(count).repeat(games_each)
    shuffled = rng.permuted(decks[seats], axis=1)
    luck = _by_card(world, truth.in_hand)[shuffled[:, :SEEN]].sum(1)
    is_win = rng.random(len(seats)) < expit((skill + edge - edge.mean())[seats] + luck)
    return Season(
        PlayedDecks(
            cards=decks,
            games=np.full(count, games_each),
            wins=is_win.reshape(count, -1).sum(1),
            event=np.arange(count),
            pilot_games=np.full(count, 100.0),
            pilot_win_rate=np.round(50 * expit(skill)) / 50,  # 17Lands' buckets
            draft=np.arange(count),
        ),
        Games(
            seats,
            is_win,
            decks[seats],
            shuffled[:, :OPENING],
            shuffled[:, OPENING:SEEN],
            main_colors=[PAIRS[k] for k in pair[seats, 0]],
        ),
    )


def add_games(home, truth=None, games_each=6, world=None):
    """Write a game file for the drafts of `add_logs`, which must be loaded already."""
    world = world or invent_world(SET)
    drafts = rows(home, "SELECT draft_id, list(card ORDER BY card) FROM picks GROUP BY ALL ORDER BY ALL")
    pools = np.array([[world.names.index(name) for name in names] for _, names in drafts])
    season = play(world, pools, truth or Truth(card_values=1.0), games_each=games_each)
    seats = [
        Seat(draft_id, dt.datetime(2026, 1, 5), games=100, win_rate=win_rate)
        for (draft_id, _), win_rate in zip(drafts, season.decks.pilot_win_rate.tolist(), strict=True)
    ]
    write_games(
        home.raw / f"game_data_public.{SET}.PremierDraft.csv.gz", season.games, world.names, seats, SET
    )
    return season


def _castable(world):
    return np.array([[not c.is_land and is_castable(c, pair) for pair in PAIRS] for c in world.cards])


def _by_card(world, table):
    return np.array([table.get(name, 0.0) for name in world.names])
