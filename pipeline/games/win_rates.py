"""Win rates of groups of decks, with intervals that allow for decks that play many games."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

# Between two games of one deck. A few pods cannot measure it, so they are given at least this much.
LEAST_CORRELATION = 0.1
MOST_CORRELATION = 0.5  # at which the two decks decide the game alone

Win = tuple[Hashable, Hashable]  # a finished game: the deck that won, and the deck that lost


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class WinRate:
    """The games of a group of decks. A game between two of them is both a win and a loss."""

    wins: int  # this and `losses` are against decks outside the group
    losses: int
    mirrors: int
    design_effect: float  # by which the variance exceeds that of games with new decks

    @property
    def games(self) -> int:
        """Count a game once for each of the group's decks in it."""
        return self.wins + self.losses + 2 * self.mirrors

    @property
    def effective_games(self) -> float:
        return (self.wins + self.losses) / self.design_effect

    def interval(self, level: float = 0.95) -> Interval | None:
        """Give the share of the games that were won, or None if none was against a deck outside the group."""
        outside = self.wins + self.losses
        if not outside:
            return None
        against_others = wilson(self.wins / outside, self.effective_games, level)
        shares = (against_others.estimate, against_others.low, against_others.high)
        return Interval(*((share * outside + self.mirrors) / self.games for share in shares))


def wilson(share: float, count: float, level: float = 0.95) -> Interval:
    """Give Wilson's interval for a share of so many independent trials."""
    z = NormalDist().inv_cdf((1 + level) / 2)
    weight = z**2 / count
    centre = (share + weight / 2) / (1 + weight)
    margin = (weight * share * (1 - share) + weight**2 / 4) ** 0.5 / (1 + weight)
    return Interval(share, max(centre - margin, 0), min(centre + margin, 1))


def deck_correlation(games: Sequence[Win]) -> float:
    """Estimate the correlation between two games that share one deck. Two that share both have twice as much."""
    played = Counter(deck for game in games for deck in game)
    won = Counter(winner for winner, _ in games)
    meetings = Counter(frozenset(game) for game in games)
    agreement = sum((2 * won[deck] - count) ** 2 - count for deck, count in played.items())
    shared = sum(count * (count - 1) for count in played.values())
    shared += 2 * sum(count * (count - 1) for count in meetings.values())
    estimate = agreement / shared if shared else 0
    return min(max(estimate, LEAST_CORRELATION), MOST_CORRELATION)


def win_rate(games: Sequence[Win], group: Collection[Hashable], correlation: float) -> WinRate:
    """Count a group's games, and work out how far their sharing of decks widens the interval."""
    outside = [game for game in games if (game[0] in group) != (game[1] in group)]
    wins = sum(winner in group for winner, _ in outside)
    mirrors = sum(winner in group and loser in group for winner, loser in games)
    played = Counter(deck for game in outside for deck in game)
    shared = sum(count * (count - 1) for count in played.values())
    design_effect = 1 + correlation * shared / max(len(outside), 1)
    return WinRate(wins, len(outside) - wins, mirrors, design_effect)
