"""The decks of each of `game_trials`' trials, and how they differ by what people did with their cards."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.bots.difficulty import at_difficulty
from pipeline.bots.drafts import Boosters
from pipeline.bots.features import JOBS
from pipeline.bots.model import BotModel
from pipeline.bots.simulator import simulate
from pipeline.cards.card import PAIRS
from pipeline.cards.names import CardIndex
from pipeline.decks.mana import mask_of
from pipeline.exports.decklists import Decklist, deck_values_of
from pipeline.games.cards import GameCards
from pipeline.home import Home
from pipeline.night import NightOptions, run_night
from pipeline.play.game_cards import game_cards, playable_decks
from pipeline.ratings_file import RatedSet
from pipeline.release.published import published_pods
from pipeline.text.table import has_names, read_table
from pipeline.text.values import parse_number

SWAPPED = 8
COLUMNS = {"win rate in hand": "gih_wr", "win rate in the deck": "gp_wr", "pick number": "ata"}
COUNTS = {
    "creatures": ("creature",),
    "removal": ("removal",),
    "tricks, draw and counterspells": ("trick", "draw", "counter"),
}
SETTINGS = "[calibration]\nfield_pod = false\n[sets.{code}]\noptimise = {optimise}\n"


@dataclass(frozen=True)
class TrialSet:
    rated: RatedSet
    optimised: RatedSet
    boosters: Boosters
    cards: GameCards
    pair_rates: dict[str, float]
    means: dict[str, dict[str, float]]  # each card's real figures, of which a deck has its spells' mean

    @property
    def in_hand(self) -> dict[str, float]:
        return self.means["win rate in hand"]

    def measure(self, deck: dict[str, int]) -> dict[str, float]:
        places = {card.name: place for place, card in enumerate(self.rated.cards) if not card.is_land}
        spells = [name for name in Counter(deck).elements() if name in places]
        jobs = self.rated.bot().features.jobs[[places[name] for name in spells]]
        means = {
            what: np.mean([own[name] for name in spells if name in own]) for what, own in self.means.items()
        }
        return means | {
            what: jobs[:, list(map(JOBS.index, roles))].any(1).sum() for what, roles in COUNTS.items()
        }

    def gaps(self, first: dict[str, int], second: dict[str, int]) -> dict[str, float]:
        other = self.measure(second)
        return {what: figure - other[what] for what, figure in self.measure(first).items()}

    def mean_in_hand(self, deck: Decklist) -> float:
        """Give the key of the fifths. Decks often tie, so another rounding gives other pairings and other games."""
        rates = [self.in_hand.get(name, np.nan) / 100 for name in Counter(deck.spells).elements()]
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
    gaps: dict[str, float]  # the first deck's measures less the second's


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
    return TrialSet(rated, optimised, boosters, cards, *real_figures(table, rated))


def real_figures(path: Path, rated: RatedSet) -> tuple[dict[str, float], dict[str, dict[str, float]]]:
    """Estimate each pair's win rate, and read each card's figures. Its win rates are in points."""
    index = CardIndex(rated.cards)
    means = {what: {} for what in COLUMNS}
    games = Counter()
    wins = Counter()
    for row in read_table(path.read_text(encoding="utf-8-sig"), has_names).rows:
        place = index.find(row.cells["name"])
        if place is None or not row.cells["gih_wr"]:
            continue
        card = rated.cards[place]
        for what, column in COLUMNS.items():
            if row.cells[column]:
                means[what][card.name] = parse_number(row.cells[column].rstrip("%"))
        if card.colors in PAIRS and not card.is_rare and "/" not in card.mana_cost:
            played = parse_number(row.cells["#_gp"])
            games[card.colors] += played
            wins[card.colors] += played * parse_number(row.cells["gp_wr"].rstrip("%")) / 100
    return {pair: wins[pair] / games[pair] for pair in games}, means


def pairing(one: TrialSet, first: Decklist, second: Decklist) -> Pairing:
    colors = (first.deck.main_colors, second.deck.main_colors)
    return Pairing((first.main, second.main), colors, one.gaps(first.main, second.main))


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
        yield Pairing((deck.main, dict(swapped)), (colors, colors), one.gaps(deck.main, swapped))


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
