"""The check that a prior is the right way up, against what the card facts alone would guess."""

from collections.abc import Sequence

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.features import features_of
from pipeline.calibration.fit import BY_FACTS
from pipeline.cards.card import Card
from pipeline.errors import RefusedFileError

STANDARD_ERRORS = 3  # by which a rank correlation must be below 0
CUBE_MARGIN = 0.3  # and for a cube, whose sound ratings can run a little against the facts


def check_direction(source: str, grades: Floats, cards: Sequence[Card], is_cube: bool) -> None:
    """Refuse grades, with higher better and NaN for none, whose order runs against the card facts' own guess."""
    rows = [c for c, card in enumerate(cards) if card.is_known and not np.isnan(grades[c])]
    if len(set(grades[rows])) < 2:
        return
    guesses = features_of([cards[c] for c in rows]).facts @ BY_FACTS
    if len(set(guesses)) < 2:
        return
    from scipy.stats import rankdata  # slow to import, and a set with no priors does without

    correlation = np.corrcoef(rankdata(guesses), rankdata(grades[rows]))[0, 1]
    margin = max(STANDARD_ERRORS / np.sqrt(len(rows) - 1), CUBE_MARGIN if is_cube else 0)
    if correlation < -margin:
        best = cards[rows[int(np.argmax(grades[rows]))]]
        worst = cards[rows[int(np.argmin(grades[rows]))]]
        raise RefusedFileError(
            f"{source}: it looks upside down. As it is headed, its best card is {best.name!r} and its worst "
            f"{worst.name!r}, and its order runs against the cards' rarities, costs and roles (rank correlation "
            f"{correlation:.2f}). Head a column `Grade` if the highest is the best, `Rank` if the lowest is, or "
            "`ATA` if it is the mean pick at which the card is taken."
        )
