"""The playtest's page: what the bots' decks won, and how much of that the sample can bear."""

import json
import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

from pipeline.cards.card import COLORS, PAIRS
from pipeline.cards.colors import in_words
from pipeline.exports.decklists import Decklist
from pipeline.games.runner import GameResult, causes_in_words
from pipeline.games.win_rates import Interval, Win, WinRate, deck_correlation, wilson, win_rate
from pipeline.ratings_file import RatedSet
from pipeline.report.rendering import Z_95, card_facts, counted, render

SETTLED_MARGIN = 0.05
SETTLED_GAMES = (Z_95 / (2 * SETTLED_MARGIN)) ** 2  # independent ones, which give a win rate that margin
COMMON_SHARE = 0.05  # of the decks, below which a pair is left out of the games that settle all
JOINT_LEVEL = 1 - 0.05 / (
    len(COLORS) + len(PAIRS)
)  # Bonferroni's, so that one page in 20 has a false finding
AGREEING_CORRELATION = 0.5  # with real pairs' win rates, above which a finding may hold for people
OFTEN_DRAFTED = 10  # copies, from which it says something that none was played
BIN_TURNS = 4
MOST_BINS = 12


@dataclass(frozen=True)
class PlaytestPlan:
    pods: int
    rounds: int
    games: int  # in a match
    seed: int
    bots: str  # which they are, in words


@dataclass(frozen=True)
class PlayedGame:
    pod: int  # this and the seats count from 1
    seats: tuple[int, int]
    number: int  # in its match
    starter: int  # 0 or 1, as the result's winner is
    result: GameResult


@dataclass(frozen=True)
class ColorRow:
    """The decks of one colour, or of one pair."""

    colors: str
    share: Interval
    win_rate: WinRate
    pods_to_settle: int | None  # in all; None if it has no game against another deck

    @property
    def name(self) -> str:
        return in_words(self.colors)

    @property
    def is_common(self) -> bool:
        return self.share.estimate >= COMMON_SHARE

    @property
    def finding(self) -> str:
        """Say `more` or `fewer` only if it holds when all the page's rows are allowed for."""
        interval = self.win_rate.interval(JOINT_LEVEL)
        if interval is None or interval.low <= 0.5 <= interval.high:
            return ""
        return "more" if interval.low > 0.5 else "fewer"


@dataclass(frozen=True)
class Playtest:
    rated: RatedSet
    cohort: str
    plan: PlaytestPlan
    decks: Sequence[Sequence[Decklist]]  # by pod and seat
    drafted: Mapping[str, int]  # copies
    unplayable: Mapping[str, str]  # with the reason
    games: Sequence[PlayedGame]

    @cached_property
    def finished(self) -> list[PlayedGame]:
        return [game for game in self.games if game.result.winner is not None]

    @cached_property
    def rows(self) -> dict[str, ColorRow]:
        """Give the row of each colour and each pair. A deck's splash is not counted."""
        main_colors = {
            (pod, seat): each.deck.main_colors
            for pod, decks in enumerate(self.decks, 1)
            for seat, each in enumerate(decks, 1)
        }
        wins = list(map(_win, self.finished))
        correlation = deck_correlation(wins)
        rows = {}
        for colors in (*COLORS, *PAIRS):
            group = {deck for deck, own in main_colors.items() if _is_in_row(own, colors)}
            share = wilson(len(group) / len(main_colors), len(main_colors))
            rate = win_rate(wins, group, correlation)
            pods = (
                math.ceil(self.plan.pods * SETTLED_GAMES / rate.effective_games)
                if rate.effective_games
                else None
            )
            rows[colors] = ColorRow(colors, share, rate, pods)
        return rows

    def games_in(self, pods: int) -> str:
        """Write the games of so many pods, to the two figures that an estimate deserves."""
        games = pods * len(self.games) // self.plan.pods
        return f"{round(games, 2 - len(str(games))):,}"

    @property
    def pods_to_settle(self) -> int | None:
        """Estimate the pods that give every common pair's win rate the settled margin.

        While more are needed, they are enough for a pair that has been rare so far, and may yet prove common.
        """
        rows = [self.rows[pair] for pair in PAIRS]
        needed = [
            (row.pods_to_settle, row.share.estimate) for row in rows if row.pods_to_settle and row.is_common
        ]
        if not needed:
            return None
        pods, share = max(needed)
        if pods > self.plan.pods and any(
            not row.is_common and row.share.high >= COMMON_SHARE for row in rows
        ):
            return math.ceil(pods * share / COMMON_SHARE)
        return pods

    @property
    def finish_in_words(self) -> str:
        sentence = f"{len(self.finished):,} of {counted(len(self.games), 'game')} finished."
        causes = Counter(game.result.cause for game in self.games if game.result.cause)
        if not causes:
            return sentence
        return f"{sentence} Unfinished: {causes_in_words(causes)}."

    @property
    def findings_in_words(self) -> str:
        if not self.finished:
            return "There is no win rate to report."
        sentences = []
        for finding in ("more", "fewer"):
            names = [row.name for row in self.rows.values() if row.finding == finding]
            if names:
                sentences.append(
                    f"These won {finding} of the engine's games than luck explains: {', '.join(names)}."
                )
        return " ".join(sentences) or "No colour or pair won more or fewer games than luck explains."

    @property
    def never_played(self) -> list[tuple[int, int]]:
        """List the place and the drafted copies of each playable card that is in no main deck, most drafted first."""
        played = {name for decks in self.decks for deck in decks for name in deck.main}
        unplayed = self.drafted.keys() - played - self.unplayable.keys()
        found = [
            (place, self.drafted[card.name])
            for place, card in enumerate(self.rated.cards)
            if card.name in unplayed and not card.is_basic_land
        ]
        return sorted(found, key=lambda each: -each[1])


def _is_in_row(main_colors: str, row: str) -> bool:
    """Tell whether a deck has a row's one colour, or is of exactly its pair."""
    return row in main_colors if len(row) == 1 else row == main_colors


def _win(game: PlayedGame) -> Win:
    seats = game.seats if game.result.winner == 0 else game.seats[::-1]
    return (game.pod, seats[0]), (game.pod, seats[1])


def _length_bins(turns: Sequence[int]) -> list[tuple[str, int]]:
    """Count the games in bins of a few turns each. The last has all that are longer."""
    counts = Counter(min((each - 1) // BIN_TURNS, MOST_BINS) for each in turns)
    bins = []
    for number in range(min(counts), max(counts) + 1):
        first = number * BIN_TURNS + 1
        label = f"{first} or more" if number == MOST_BINS else f"{first} to {first + BIN_TURNS - 1}"
        bins.append((label, counts[number]))
    return bins


def playtest_page(test: Playtest) -> str:
    trials = json.loads(files("pipeline.games").joinpath("trials.json").read_bytes())
    turns = [game.result.turns for game in test.finished if game.result.turns]
    cards = test.rated.cards
    return render(
        "playtest.html",
        test=test,
        rated=test.rated,
        facts=card_facts(cards),
        trials=trials,
        agrees_on_colors=trials["pairs"]["low"] > AGREEING_CORRELATION,
        colors=COLORS,
        deck_count=sum(map(len, test.decks)),
        other_decks=sum(each.deck.main_colors not in PAIRS for decks in test.decks for each in decks),
        common_share=COMMON_SHARE,
        often_drafted=OFTEN_DRAFTED,
        unplayable=[place for place, card in enumerate(cards) if card.name in test.unplayable],
        median_turns=statistics.median_low(turns) if turns else None,
        length_bins=_length_bins(turns) if turns else [],
    )
