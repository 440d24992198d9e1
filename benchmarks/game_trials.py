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

Each trial also says how its first decks differ from its second. A regression of the other trials' outcomes on three of
those gaps shows what the engine rewards. It was added to explain the result of `blend`, and is not a planned test.
"""

import argparse
import json
import logging
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression

from benchmarks.trial_decks import TRIALS, Pairing, TrialSet, prepare
from pipeline.cards.card import PAIRS
from pipeline.cores import core_count
from pipeline.games import engine
from pipeline.games.limits import Limits
from pipeline.games.runner import Game, GameResult, game_seed, local_executor, play_games
from pipeline.games.win_rates import wilson
from pipeline.report.rendering import Z_95

GAMES = {"worse": 120, "fifths": 600, "hard": 600, "blend": 600, "pairs": 480}
LIMITS = Limits(cpu_seconds=60)
PREDICTORS = ("win rate in hand", "pick number", "creatures")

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
    figures = asdict(wilson(outcomes["win"] / finished, finished))
    return {"games": finished, **{name: round(figure, 3) for name, figure in figures.items()}}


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
    margin = Z_95 / np.sqrt(effective_rows - len(sets) - 2)  # Fisher's, less the sets' means
    low, high = np.tanh(np.arctanh(estimate) + np.array([-margin, margin]))
    luck = 0.25 * len(weights) / weights.sum()  # the variance that it gives a pair's win rate
    ceiling = np.sqrt(covariance[1, 1] / (covariance[1, 1] + luck))
    figures = {"estimate": estimate, "low": low, "high": high, "ceiling": ceiling}
    return {
        "games": int(weights.sum() // 2),
        **{name: round(float(figure), 2) for name, figure in figures.items()},
    }


def predicted(others: Played, blend: Played) -> str:
    """Regress the other trials' outcomes on their decks' gaps, and predict the blend's win rate from that."""

    def gaps_of(played: Played) -> np.ndarray:
        return np.array([[each.gaps[what] for what in PREDICTORS] for each, _ in played])

    finished = [(each, result) for each, result in others if result.winner is not None]
    gaps = gaps_of(finished)
    model = LogisticRegression(C=np.inf, fit_intercept=False).fit(
        gaps, [not result.winner for _, result in finished]
    )
    variances = model.predict_proba(gaps).prod(1)
    margins = Z_95 * np.sqrt(np.diag(np.linalg.inv(gaps.T * variances @ gaps)))
    slopes = zip(PREDICTORS, model.coef_[0] * 100 / 4, margins * 100 / 4, strict=True)  # at even odds
    terms = ", ".join(f"{what} {slope:+.1f} ± {margin:.1f}" for what, slope, margin in slopes)
    rate = model.predict_proba(gaps_of(blend))[:, 1].mean()
    return f"In {len(finished)} other games, points for a gap of 1: {terms}. That gives the blend {rate:.1%}."


def describe(name: str, played: Played) -> str:
    causes = dict(Counter(result.cause for _, result in played if result.cause))
    return f"{name}: {win_rate(played)}; unfinished {causes}"


def describe_gaps(played: Played) -> str:
    gaps = {what: [each.gaps[what] for each, _ in played] for what in played[0][0].gaps}
    return ", ".join(
        f"{what} {np.mean(own):+.2f} ± {Z_95 * stats.sem(own):.2f}" for what, own in gaps.items()
    )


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
    by_trial = {}
    for name in options.trials:
        played = {}
        for code, one in sets.items():
            played[code] = play(name, one, GAMES[name] // len(sets), work)
            print(describe(f"  {name}, {code}", played[code]), flush=True)
        together = [game for games in played.values() for game in games]
        by_trial[name] = together
        print(describe(name, together), describe_gaps(together), sep="\n  ", flush=True)
        figures[name] = correlation(sets, played) if name == "pairs" else win_rate(together)
    if "blend" in by_trial and len(by_trial) > 1:
        blend = by_trial.pop("blend")
        print(predicted([game for games in by_trial.values() for game in games], blend))
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
