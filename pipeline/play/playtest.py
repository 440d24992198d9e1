"""A playtest: the bots draft in pods, build their decks, and play each other."""

from collections import Counter
from concurrent.futures import Executor
from pathlib import Path

import pyarrow as pa

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import NO_CARD
from pipeline.bots.simulator import simulate
from pipeline.exports.decklists import Decklist
from pipeline.games.cards import GameCards
from pipeline.games.limits import Limits
from pipeline.games.runner import Game, game_seed, play_games
from pipeline.games.schedule import pairings
from pipeline.play.game_cards import playable_decks, report_unplayable
from pipeline.play.pod_tables import DECKS, deck_rows, table_file
from pipeline.play.simulate import PodConfig
from pipeline.progress import progress
from pipeline.report.playtest import PlayedGame, Playtest, PlaytestPlan, playtest_page

GAMES_FILE = "games.parquet"
DECKS_FILE = "decks.parquet"
PAGE_FILE = "playtest.html"
SAVED_FILE = "saved-games.sqlite"

GAMES = pa.schema(
    dict.fromkeys(("pod", "seat", "opponent", "game"), pa.int32())
    | dict.fromkeys(("colors", "outcome", "splash"), pa.string())
    | {"is_on_play": pa.bool_(), "turns": pa.int32(), "cause": pa.string()}
)


def playtest(
    config: PodConfig, cards: GameCards, plan: PlaytestPlan, limits: Limits, executor: Executor, folder: Path
) -> Playtest:
    """Draft, build and play. Each pod and game has a seed of its own, so a run with more pods repeats no game."""
    spells = [card.name for card in config.rated.cards if not card.is_land]
    report_unplayable(cards.unplayable, spells, "These cards are kept out of the decks")
    decks, drafted = _draft(config, cards, plan)
    matches = pairings(config.boosters.shape.pod_size, plan.rounds)
    places = []
    games = []
    for pod, own in enumerate(decks, 1):
        for match, seats in enumerate(matches):
            both = (own[seats[0] - 1].main, own[seats[1] - 1].main)
            for number in range(1, plan.games + 1):
                starter = (pod + match + number) % 2
                places.append((pod, seats, number, starter))
                games.append(Game(both, starter, game_seed(plan.seed, pod, match, number)))
    folder.mkdir(parents=True, exist_ok=True)
    results = play_games(games, cards.rules, limits, executor, folder / SAVED_FILE)
    played = [PlayedGame(*place, result) for place, result in zip(places, results, strict=True)]
    return Playtest(config.rated, config.cohort, plan, decks, drafted, cards.unplayable, played)


def _draft(
    config: PodConfig, cards: GameCards, plan: PlaytestPlan
) -> tuple[list[list[Decklist]], Counter[str]]:
    """Give each pod's decks, and the copies of each card that were drafted."""
    decks = []
    drafted: Counter[str] = Counter()
    with progress(f"Drafting pods and building their decks: {plan.pods:,}", plan.pods) as advance:
        for pod in range(plan.pods):
            pools = simulate(config.bot, config.boosters, 1, (plan.seed, pod)).picks[0]
            drafted.update(config.rated.cards[card].name for card in pools.flat if card != NO_CARD)
            decks.append(playable_decks(config.rated, pools, cards.unplayable))
            advance(1)
    return decks, drafted


def write_playtest(test: Playtest, folder: Path) -> None:
    page = playtest_page(test).encode()
    with table_file(folder / GAMES_FILE, GAMES) as games:
        games.write(_game_rows(test))
    with table_file(folder / DECKS_FILE, DECKS) as decks:
        decks.write(
            pa.concat_tables(deck_rows(pod, own) for pod, own in enumerate(test.decks, 1)).combine_chunks()
        )
    with atomic_write(folder / PAGE_FILE) as new:
        new.write_bytes(page)


def _game_rows(test: Playtest) -> pa.Table:
    """Tabulate each seat of each game."""
    rows = []
    for game in test.games:
        for side, seat in enumerate(game.seats):
            deck = test.decks[game.pod - 1][seat - 1].deck
            row = {
                "pod": game.pod,
                "seat": seat,
                "opponent": game.seats[1 - side],
                "game": game.number,
                "colors": deck.main_colors,
                "outcome": game.result.outcome(side),
                "splash": deck.splash,
                "is_on_play": side == game.starter,
                "turns": game.result.turns,
                "cause": game.result.cause or None,
            }
            rows.append(row)
    return pa.Table.from_pylist(rows, GAMES)
