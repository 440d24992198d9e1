"""A match between two decks from files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from pipeline.cards.basic_lands import basic_lands
from pipeline.cards.card import Card
from pipeline.cards.deck_files import read_deck
from pipeline.cards.names import CardIndex
from pipeline.cards.pools import MAX_BYTES
from pipeline.errors import NotEnoughDataError, RefusedFileError
from pipeline.fingerprint import fingerprint
from pipeline.games.cards import read_cards
from pipeline.games.engine import Rules
from pipeline.games.limits import Limits
from pipeline.games.runner import Game, game_seed, play_games
from pipeline.games.win_rates import Interval, wilson
from pipeline.home import Home
from pipeline.play.game_cards import published_cards, report_unplayable
from pipeline.progress import log
from pipeline.settings import load_settings
from pipeline.text.decode import read_text

FEWEST_LANDS = 10  # below which a list is likelier to be a pool than a deck


@dataclass(frozen=True)
class Match:
    titles: tuple[str, str]
    decks: tuple[dict[str, int], dict[str, int]]  # as they are played
    rules: Mapping[str, Rules]
    unplayable: Mapping[str, str]  # the files' cards that are not in the decks, with the reason


@dataclass(frozen=True)
class Score:
    """The first deck's."""

    wins: int
    losses: int
    causes: Counter[str]  # of the unfinished games

    @property
    def win_rate(self) -> Interval | None:
        finished = self.wins + self.losses
        return wilson(self.wins / finished, finished) if finished else None


def read_match(home: Home, set_code: str, paths: Sequence[Path]) -> Match:
    """Read two decks. A basic land takes the place of each card that the engine cannot play."""
    published = published_cards(home, set_code)
    if not published.cards:
        raise NotEnoughDataError(
            f"{home.root} has no cards of {set_code}. Check --set, or ingest its card file."
        )
    by_name = {card.name: card for card in (*published.cards, *basic_lands())}
    index = CardIndex(by_name.values(), load_settings(home.settings_file).cards.aliases)
    listed = [_read_deck_file(path, index) for path in paths]
    cards = (by_name[name] for deck in listed for name in deck)
    read = read_cards(cards, published.game_facts, published.custom)
    decks = []
    for path, deck in zip(paths, listed, strict=True):
        decks.append(_playable(path.name, deck, by_name, read.unplayable))
    return Match((paths[0].name, paths[1].name), (decks[0], decks[1]), read.rules, read.unplayable)


def _read_deck_file(path: Path, index: CardIndex) -> dict[str, int]:
    try:
        with path.open("rb") as stream:
            return read_deck(read_text(stream, MAX_BYTES), index)
    except RefusedFileError as error:
        raise RefusedFileError(f"{path.name}: {error}") from error


def _playable(
    title: str, deck: Mapping[str, int], cards: Mapping[str, Card], unplayable: Mapping[str, str]
) -> dict[str, int]:
    lands = sum(copies for name, copies in deck.items() if cards[name].is_land)
    if lands < FEWEST_LANDS:
        log.warning(
            "%s has only %d lands. If it is a pool, build it with `draftcal deck --out`.", title, lands
        )
    basics = sorted(name for name in deck if cards[name].is_basic_land and name not in unplayable)
    basic = max(basics, key=deck.__getitem__, default="Wastes")
    reasons = {name: unplayable[name] for name in deck if name in unplayable}
    spells = [name for name in deck if not cards[name].is_land]
    report_unplayable(reasons, spells, f"In {title}, {basic} takes the place of these cards")
    playable: Counter[str] = Counter()
    for name, copies in deck.items():
        playable[basic if name in reasons else name] += copies
    return dict(playable)


def play_match(home: Home, match: Match, count: int, seed: int, limits: Limits, executor: Executor) -> Score:
    """Play so many games, which the decks start in turn. Their results are in the home until all are played."""
    games = [Game(match.decks, number % 2, game_seed(seed, number)) for number in range(count)]
    saved = _saved_file(home, match, seed)
    results = play_games(games, match.rules, limits, executor, saved)
    if saved:
        saved.unlink(missing_ok=True)
    winners = Counter(result.winner for result in results)
    causes = Counter(result.cause for result in results if result.cause)
    return Score(winners[0], winners[1], causes)


def _saved_file(home: Home, match: Match, seed: int) -> Path | None:
    """Make the file for a match's results, unless the home cannot be written."""
    path = home.matches / f"{fingerprint(match.decks, seed)[:16]}.sqlite"
    try:
        home.matches.mkdir(exist_ok=True)
        path.touch()
    except OSError:
        log.warning("%s cannot be written, so the match starts again if it is stopped.", home.matches)
        return None
    return path
