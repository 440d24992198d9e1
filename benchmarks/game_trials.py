"""Whether the engine's games mean anything, and whether draftcal's stronger bots win more of them.

python -m benchmarks.game_trials DATA/tables/{blb,dmu,fdn,one} --work FOLDER

Each folder has a 17Lands card table and a card file, from which the set is calibrated. FOLDER keeps the homes and the
games, so a stopped run resumes. No deck plays twice, so the games are independent. The sets have equal shares of each
trial, and the deck that should be better starts every other game.

worse   A bot's deck against itself, with its eight best spells swapped for the worst that its main colours can cast.
        Best and worst are by real win rate in hand.
fifths  Decks from the top fifth against decks from the bottom fifth, by their spells' mean real win rate in hand.
pairs   Bots' decks of different colour pairs. A pair's real win rate is that of the games in which its two-colour
        commons and uncommons were in the deck, since a card table gives no other.
hard    A hard bot against an easy one from the same pod.
blend   A bot with `optimise = 1` against one with 0 from the same pod.

In the last two, one kind has the first seat and the other has the rest, and they change places in half of the pods.

The games mean something if `worse` and `fifths` both favour the better deck, with Wilson's 95% intervals above a
half. They say something of colours for people only if the interval of the correlation in `pairs` is above 0.5.
"""

import argparse
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import stats

from pipeline.bots.difficulty import at_difficulty
from pipeline.bots.drafts import Boosters
from pipeline.bots.model import BotModel
from pipeline.bots.simulator import simulate
from pipeline.cards.card import PAIRS
from pipeline.cards.names import CardIndex
from pipeline.cores import core_count
from pipeline.decks.mana import mask_of
from pipeline.exports.decklists import Decklist, deck_values_of
from pipeline.games import engine
from pipeline.games.cards import GameCards
from pipeline.games.limits import Limits
from pipeline.games.runner import Game, GameResult, game_seed, local_executor, play_games
from pipeline.home import Home
from pipeline.night import NightOptions, run_night
from pipeline.play.game_cards import game_cards, playable_decks
from pipeline.ratings_file import RatedSet
from pipeline.release.published import published_pods
from pipeline.text.table import has_names, read_table
from pipeline.text.values import parse_number

GAMES = {"worse": 120, "fifths": 600, "hard": 600, "blend": 600, "pairs": 480}
LIMITS = Limits(cpu_seconds=60)
SWAPPED = 8
SETTINGS = "[calibration]\nfield_pod = false\n[sets.{code}]\noptimise = {optimise}\n"


@dataclass(frozen=True)
class TrialSet:
    rated: RatedSet
    optimised: RatedSet
    boosters: Boosters
    cards: GameCards
    in_hand: dict[str, float]  # each card's real win rate
    pair_rates: dict[str, float]

    def mean_in_hand(self, deck: Decklist) -> float:
        rates = [self.in_hand.get(name, np.nan) for name in Counter(deck.spells).elements()]
        return float(np.nanmean(rates))

    def decks(self, count: int, seed: int) -> list[Decklist]:
        seats = self.boosters.shape.pod_size
        pods = simulate(self.rated.bot(), self.boosters, -(-count // seats), seed)
        return playable_decks(self.rated, np.concatenate(pods.picks)[:count], self.cards.unplayable)


@dataclass(frozen=True)
class Pairing:
    """Two decks, of which the first should be the better."""

    decks: tuple[dict[str, int], dict[str, int]]
    colors: tuple[str, str]
    gap: float  # in the spells' mean real win rate in hand


def prepare(folder: Path, work: Path) -> TrialSet:
    """Calibrate a set from its card table, with and without the blend."""
    code = folder.name.upper()
    table = folder / "card-ratings.csv"
    home = Home(work / code)
    home.root.mkdir(parents=True, exist_ok=True)
    published = []
    for optimise in (0, 1):
        home.settings_file.write_text(SETTINGS.format(code=code, optimise=optimise))
        run_night(home, NightOptions(paths=[*folder.glob("*.json")], sets=[code], priors=[table]))
        published.append(published_pods(home, code))
    rated, boosters = published[0]
    optimised, _ = published[1]
    cards = game_cards(home, rated)
    return TrialSet(rated, optimised, boosters, cards, *real_win_rates(table, rated))


def real_win_rates(path: Path, rated: RatedSet) -> tuple[dict[str, float], dict[str, float]]:
    """Read each card's win rate in hand, and estimate each pair's win rate."""
    index = CardIndex(rated.cards)
    in_hand = {}
    games = Counter()
    wins = Counter()
    for row in read_table(path.read_text(encoding="utf-8-sig"), has_names).rows:
        place = index.find(row.cells["name"])
        if place is None or not row.cells["gih_wr"]:
            continue
        card = rated.cards[place]
        in_hand[card.name] = parse_number(row.cells["gih_wr"].rstrip("%")) / 100
        if card.colors in PAIRS and not card.is_rare and "/" not in card.mana_cost:
            played = parse_number(row.cells["#_gp"])
            games[card.colors] += played
            wins[card.colors] += played * parse_number(row.cells["gp_wr"].rstrip("%")) / 100
    return in_hand, {pair: wins[pair] / games[pair] for pair in games}


def pairing(one: TrialSet, first: Decklist, second: Decklist) -> Pairing:
    gap = one.mean_in_hand(first) - one.mean_in_hand(second)
    return Pairing((first.main, second.main), (first.deck.main_colors, second.deck.main_colors), gap)


def worse(one: TrialSet, count: int) -> Iterator[Pairing]:
    values = deck_values_of(one.rated)
    for deck in one.decks(count, seed=11):
        colors = deck.deck.main_colors
        is_candidate = values.is_spell & values.needs.castable[mask_of(colors)]
        names = [card.name for card, can in zip(one.rated.cards, is_candidate, strict=True) if can]
        rated_names = [name for name in names if name in one.in_hand and name in one.cards.rules]
        worst = sorted(rated_names, key=one.in_hand.get)[:SWAPPED]
        spells = [name for name in Counter(deck.spells).elements() if name in one.in_hand]
        best = sorted(spells, key=one.in_hand.get)[-SWAPPED:]
        swapped = Counter(deck.main) - Counter(best) + Counter(worst)
        gap = (sum(map(one.in_hand.get, best)) - sum(map(one.in_hand.get, worst))) / len(spells)
        yield Pairing((deck.main, dict(swapped)), (colors, colors), gap)


def fifths(one: TrialSet, count: int) -> Iterator[Pairing]:
    ranked = sorted(one.decks(5 * count, seed=12), key=one.mean_in_hand)
    rng = np.random.default_rng(12)
    for top, bottom in zip(rng.permutation(count), rng.permutation(count), strict=True):
        yield pairing(one, ranked[-1 - top], ranked[bottom])


def pairs(one: TrialSet, count: int) -> Iterator[Pairing]:
    decks = [deck for deck in one.decks(4 * count, seed=13) if deck.deck.main_colors in one.pair_rates]
    pairings = (pairing(one, *two) for two in zip(decks[::2], decks[1::2], strict=False))
    yield from [each for each in pairings if each.colors[0] != each.colors[1]][:count]


def in_one_pod(
    one: TrialSet, count: int, seed: int, bots: tuple[BotModel, BotModel], builders: tuple[RatedSet, RatedSet]
) -> Iterator[Pairing]:
    """Pair the first seat with the one opposite. Each of the two bots has the first seat in half of the pods."""
    across = one.boosters.shape.pod_size // 2
    for alone in (0, 1):
        pods = simulate(bots[1 - alone], one.boosters, count // 2, (seed, alone), first_seat=bots[alone])
        seats = (across, 0) if alone else (0, across)
        first, second = (
            playable_decks(builder, pods.picks[:, seat], one.cards.unplayable)
            for builder, seat in zip(builders, seats, strict=True)
        )
        for two in zip(first, second, strict=True):
            yield pairing(one, *two)


def hard(one: TrialSet, count: int) -> Iterator[Pairing]:
    bots = at_difficulty(one.rated.bot(), "hard"), at_difficulty(one.rated.bot(), "easy")
    return in_one_pod(one, count, 14, bots, (one.rated, one.rated))


def blend(one: TrialSet, count: int) -> Iterator[Pairing]:
    return in_one_pod(one, count, 15, (one.optimised.bot(), one.rated.bot()), (one.optimised, one.rated))


TRIALS: dict[str, Callable[[TrialSet, int], Iterator[Pairing]]] = {
    "worse": worse,
    "fifths": fifths,
    "hard": hard,
    "blend": blend,
    "pairs": pairs,
}

Played = list[tuple[Pairing, GameResult]]


def play(name: str, one: TrialSet, count: int, work: Path) -> Played:
    pairings = list(TRIALS[name](one, count))
    place = f"{name} {one.rated.set_code}".encode()
    games = [Game(each.decks, number % 2, game_seed(*place, number)) for number, each in enumerate(pairings)]
    with local_executor(core_count()) as executor:
        results = play_games(games, one.cards.rules, LIMITS, executor, work / "games.sqlite")
    return list(zip(pairings, results, strict=True))


def win_rate(played: Played) -> dict[str, float]:
    """Give the first decks' share of the finished games, with Wilson's interval."""
    outcomes = Counter(result.outcome(0) for _, result in played)
    finished = outcomes["win"] + outcomes["loss"]
    interval = stats.binomtest(outcomes["win"], finished).proportion_ci(method="wilson")
    figures = {"estimate": outcomes["win"] / finished, "low": interval.low, "high": interval.high}
    return {"games": finished, **{name: round(float(figure), 3) for name, figure in figures.items()}}


def correlation(sets: dict[str, TrialSet], played: dict[str, Played]) -> dict[str, float]:
    """Correlate the pairs' win rates with the real ones, each less its set's mean, and weighted by its games.

    `ceiling` is the correlation that luck would leave in so many games, if the engine's true rates were the real ones.
    """
    rows = []
    for code, games in played.items():
        outcomes = {pair: [] for pair in PAIRS}
        for each, result in games:
            if result.winner is not None:
                outcomes[each.colors[result.winner]].append(1)
                outcomes[each.colors[1 - result.winner]].append(0)
        own = np.array([(np.mean(o), sets[code].pair_rates[p], len(o)) for p, o in outcomes.items() if o])
        own[:, :2] -= np.average(own[:, :2], axis=0, weights=own[:, 2])
        rows.append(own)
    engine_rates, real_rates, weights = np.concatenate(rows).T
    covariance = np.cov(engine_rates, real_rates, aweights=weights)
    estimate = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    effective_rows = weights.sum() ** 2 / (weights**2).sum()
    margin = stats.norm.ppf(0.975) / np.sqrt(effective_rows - len(sets) - 2)  # Fisher's, less the sets' means
    low, high = np.tanh(np.arctanh(estimate) + np.array([-margin, margin]))
    luck = 0.25 * len(weights) / weights.sum()  # the variance that it gives a pair's win rate
    ceiling = np.sqrt(covariance[1, 1] / (covariance[1, 1] + luck))
    figures = {"estimate": estimate, "low": low, "high": high, "ceiling": ceiling}
    return {
        "games": int(weights.sum() // 2),
        **{name: round(float(figure), 2) for name, figure in figures.items()},
    }


def describe(name: str, played: Played) -> str:
    gaps = [100 * each.gap for each, _ in played]
    gap = f"{np.mean(gaps):+.2f} ± {stats.norm.ppf(0.975) * stats.sem(gaps):.2f}"
    causes = dict(Counter(result.cause for _, result in played if result.cause))
    return f"{name}: {win_rate(played)}; real win rate in hand {gap} points; unfinished {causes}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    options = parser.parse_args()
    logging.disable()
    work = options.work.resolve()
    sets = {folder.name.upper(): prepare(folder, work) for folder in options.folders}
    for code, one in sets.items():
        print(
            f"{code}: {len(one.cards.unplayable)} of {len(one.rated.cards)} cards are unplayable", flush=True
        )
    figures = {"engine": engine.VERSION, "sets": list(sets)}
    for name in options.trials:
        played = {}
        for code, one in sets.items():
            played[code] = play(name, one, GAMES[name] // len(sets), work)
            print(describe(f"  {name}, {code}", played[code]), flush=True)
        together = [game for games in played.values() for game in games]
        print(describe(name, together), flush=True)
        figures[name] = correlation(sets, played) if name == "pairs" else win_rate(together)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
