"""From a pool, read or opened, to its best decks."""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.bots.drafts import Boosters
from pipeline.cards.names import CardIndex
from pipeline.cards.pools import MAX_BYTES, read_pool
from pipeline.cards.roles import tribe_cards
from pipeline.decks.builder import build_decks
from pipeline.decks.options import DeckOptions
from pipeline.errors import NotEnoughDataError, RefusedFileError, UsageError
from pipeline.exports.decklists import Decklist, deck_values_of
from pipeline.home import Home
from pipeline.logs.archives import entries
from pipeline.logs.read import reader_for
from pipeline.play.own_draft import own_draft
from pipeline.progress import log
from pipeline.ratings_file import RatedSet
from pipeline.release.published import published_ratings
from pipeline.settings import load_settings
from pipeline.text.decode import MAX_TEXT, read_bytes, read_text
from pipeline.warehouse.staging import recorded_name

STANDARD_INPUT = Path("-")


def pool_from_file(
    home: Home, path: Path, set_code: str | None, wanted: str | None
) -> tuple[RatedSet, list[int]]:
    """Read a list of cards, or the pool of a log's `wanted` draft, and give it with its set."""
    with tempfile.TemporaryDirectory() as folder:
        file = path
        if not path.is_file():  # a pipe can be read only once
            file = Path(folder, "pool")
            with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as stream:
                file.write_bytes(read_bytes(stream, MAX_TEXT))
        if _is_log(file):
            own = own_draft(home, file, set_code, wanted)
            for caution in own.cautions:
                log.warning("%s", caution)
            return own.rated, own.rated_pool
        if wanted is not None:
            raise UsageError(
                "--draft chooses among the drafts of a log, and the pool is not a log. Leave it out."
            )
        if not set_code:
            raise UsageError("The pool is not a log, so its set is not known. Name it with --set.")
        rated = published_ratings(home, set_code)
        index = CardIndex(rated.cards, load_settings(home.settings_file).cards.aliases)
        try:
            with file.open("rb") as stream:
                return rated, read_pool(read_text(stream, MAX_BYTES), index)
        except RefusedFileError as error:
            name = "The pool" if path == STANDARD_INPUT else recorded_name(file)
            raise RefusedFileError(f"{name}: {error}") from error


def _is_log(path: Path) -> bool:
    try:
        return any(reader_for(entry.head) for entry in entries(path))
    except RefusedFileError:
        return False


def open_sealed(rated: RatedSet, boosters: Boosters, packs: int, seed: int, is_flat: bool) -> list[int]:
    """Open a sealed pool. Where a draft's rounds are of different sets, the packs take turns among them."""
    if is_flat:
        boosters = Boosters.flat(rated.cards, rated.shape, seed)
    opened = boosters.open(packs, np.random.default_rng(seed)).transpose(0, 2, 1, 3)
    return opened.reshape(-1, boosters.shape.pack_size)[:packs].ravel().tolist()


def best_decks(
    rated: RatedSet, pod: str, pool: Sequence[int], options: DeckOptions, tribes: Sequence[str], count: int
) -> list[Decklist]:
    """Build the best deck, and then its runners-up."""
    members = {c for tribe in tribes for c in tribe_cards(rated.cards, tribe)}
    decks = build_decks(deck_values_of(rated, pod), pool, replace(options, tribe=tuple(members)), count)
    unknown = sorted({rated.cards[c].name for c in pool if not rated.cards[c].is_known})
    if unknown:
        log.warning("No card file describes these, so they stay in the sideboard: %s", "; ".join(unknown))
    best = decks[0]
    if not best.spells:
        raise NotEnoughDataError(
            f"The pool has no spell that {options.colors} can cast. Name other colours."
            if options.colors
            else "The pool has no spells. Give the whole pool, main deck and sideboard together."
        )
    if best.missing_spells:
        log.warning(
            "The pool is thin: its best deck has only %d of the %d spells wanted, and lands make up the rest.",
            len(best.spells),
            len(best.spells) + best.missing_spells,
        )
    return [Decklist.of(rated.set_code, rated.cards, pool, deck) for deck in decks if deck.spells]
