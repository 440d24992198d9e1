"""Which colours were flowing to a seat: the good cards that reached it later than they are usually taken."""

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, Flags, Floats, Pods
from pipeline.calibration.pick_stats import PickStats
from pipeline.cards.card import COLORS
from pipeline.report.review import ColorFlow, LateCard

LEAST_LATENESS = 1.0  # picks after the card's APN


def color_flows(draft: Drafts, usual: Pods, colors: Flags) -> dict[int, list[ColorFlow]]:
    """Count each pack's late cards by colour, beside the count that the `usual` pods lead one to expect.

    A card is good if those pods take it in the first half of a pack. The expected counts are the seat's own total,
    shared among the colours as in those pods, so a table that passes everything late opens no colour.
    """
    shape = draft.shape
    apn = PickStats.of_pods(usual, len(colors)).apn
    late_from = np.where(apn <= (shape.picks_per_round + 1) / 2, apn + LEAST_LATENESS, np.inf)
    starts_pick = np.arange(shape.turns) % shape.cards_per_round % shape.cards_per_pick == 0
    is_seen = starts_pick & (draft.packs[0, :, 0] != NO_CARD)
    seats = usual.drafts()
    flows = {}
    for pack in np.unique(shape.pack_numbers[is_seen]).tolist():
        turns = np.flatnonzero(is_seen & (shape.pack_numbers == pack))
        cards, picks = _late_cards(draft, turns, late_from)
        shares = colors[_late_cards(seats, turns, late_from)[0]].sum(0)
        expected = colors[cards].sum() * shares / max(shares.sum(), 1)
        late = sorted(map(LateCard, cards.tolist(), picks.tolist(), apn[cards].tolist()), key=_surprise)
        flows[pack] = [
            ColorFlow(color, [each for each in late if colors[each.card, k]], float(expected[k]))
            for k, color in enumerate(COLORS)
        ]
    return flows


def _late_cards(drafts: Drafts, turns: np.ndarray, late_from: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Give each card that was late at those turns of one pack, and the first pick at which it was."""
    seats = drafts.shape.pod_size
    numbers = drafts.shape.pick_numbers[turns]
    # The pick at which the same booster was last seen, or 0
    before = [max(numbers[(numbers < n) & (numbers % seats == n % seats)], default=0) for n in numbers]
    packs = drafts.packs[:, turns]
    picks = np.broadcast_to(numbers[:, None], packs.shape)
    was_late = np.array(before)[:, None] >= late_from[packs]
    is_late = (packs != NO_CARD) & (picks >= late_from[packs]) & ~was_late
    return packs[is_late], picks[is_late]


def _surprise(late: LateCard) -> float:
    """Order late cards with the most surprising first."""
    return late.apn / late.pick_number
