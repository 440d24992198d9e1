"""A file's card keys: those of its count columns, and of any other card that a row names."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from pipeline.errors import RefusedFileError
from pipeline.logs.schema import SPELLINGS, Batch, batch_of
from pipeline.logs.seventeenlands.cells import Ints
from pipeline.logs.seventeenlands.values import label
from pipeline.text.table import MAX_COLUMNS, column_key, plain_cell

MAX_CARDS = 2 * MAX_COLUMNS


class Names:
    def __init__(self, spellings: tuple[str, ...]) -> None:
        self._spellings = [unicodedata.normalize("NFC", spelling) for spelling in spellings]
        self._exact = {spelling: card for card, spelling in enumerate(self._spellings)}
        self._loose = {column_key(spelling): card for spelling, card in self._exact.items()}
        self._is_used = np.zeros(MAX_CARDS, bool)

    def card(self, text: str) -> int | None:
        """The key of a picked card. A header may have changed case, so the row's spelling wins."""
        if text in self._exact:
            return self._exact[text]
        if not (spelling := label(plain_cell(text))):
            return None
        if len(self._exact) >= MAX_CARDS:
            raise RefusedFileError(f"it names more than {MAX_CARDS:,} cards. Check its pick column.")
        card = self._exact[text] = self._loose.setdefault(column_key(spelling), len(self._spellings))
        if card == len(self._spellings):
            self._spellings.append(spelling)
        elif not (spelling.isupper() or spelling.islower()):
            self._spellings[card] = spelling
        return card

    def use(self, cards: Ints) -> None:
        self._is_used[cards] = True

    def spellings(self) -> Iterator[Batch]:
        """Only the cards in use, since a header also lists cards that were never seen."""
        cards = np.flatnonzero(self._is_used)
        if len(cards):
            yield batch_of(SPELLINGS, card=cards, spelling=[self._spellings[card] for card in cards])
