"""A player's own draft beside the published bot, and the colours that were flowing to the seat."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, Flags, Floats, Pods
from pipeline.bots.simulator import simulate
from pipeline.calibration.pick_stats import PickStats
from pipeline.cards.card import COLORS, Card
from pipeline.decks.builder import build_deck
from pipeline.exports.decklists import Decklist, deck_values_of
from pipeline.home import Home
from pipeline.play.differences import agreement, choices_in, differences
from pipeline.play.fitted import CANNOT_TELL, was_fitted
from pipeline.play.own_draft import OwnDraft
from pipeline.play.reshape import resized, shape_in_words
from pipeline.play.simulate import cohort_of
from pipeline.play.unrated import with_unrated
from pipeline.ratings_file import RatedSet
from pipeline.release.published import published_pods
from pipeline.report.review import ColorFlow, DraftReview, LateCard
from pipeline.report.story import Player, seat_story
from pipeline.settings import load_settings

USUAL_PODS = 250  # that say when each card is usually taken
SOURCES = {"17lands": "17Lands", "mtgo": "MTGO"}

LEAST_LATENESS = 1.0  # picks after the card's APN


def review(home: Home, own: OwnDraft, pod: str) -> DraftReview:
    """Review a draft with the home's published bots, and say what the reader should know of them."""
    rated = own.rated
    entry = own.entry
    shape = own.drafts.shape
    boosters = resized(published_pods(home, rated.set_code)[1], rated.cards, shape)
    queue = rated.bots.get("field", rated.bot(pod))  # the nearest to the people at the table
    threads = load_settings(home.settings_file).calibration.threads
    usual = simulate(queue, boosters, USUAL_PODS, 0, threads=threads)
    cohort, is_thin = cohort_of(home, rated)
    date = f" · {entry.drafted_at:%Y-%m-%d}" if entry.drafted_at else ""
    return replace(
        review_draft(rated, pod, own.drafts, usual, own.unrated, own.first_turn),
        caption=f"{SOURCES.get(entry.source, entry.source.title())}{date} · {shape_in_words(shape)}",
        cohort="" if is_thin else cohort,
        cautions=[*_fitted_caution(home, own), *own.cautions, *([cohort] if is_thin else [])],
    )


def review_draft(
    rated: RatedSet, pod: str, draft: Drafts, usual: Pods, unrated: Sequence[Card] = (), first_turn: int = 0
) -> DraftReview:
    """Score one draft as `evaluate` does, and find its differences, its colours' flow and its best deck."""
    bot = with_unrated(rated.bot(pod), [card.name for card in unrated])
    shown = replace(rated, cards=(*rated.cards, *unrated))
    values = deck_values_of(rated, pod)
    pool = [c for c in draft.picks[0].tolist() if 0 <= c < len(rated.cards)]
    deck = Decklist.of(rated.set_code, rated.cards, pool, build_deck(values, pool))
    player = Player("you", bot, deck, is_person=True)
    story = seat_story(shown.cards, player, draft, first_turn=first_turn, unrated=len(unrated))
    choices = choices_in(story, draft)
    return DraftReview(
        rated=shown,
        shape=draft.shape,
        caption="",
        cohort="",
        story=story,
        agreement=agreement(choices),
        differences=differences(choices, story, pool, values),
        flows=color_flows(draft, usual, bot.features.colors),
        cautions=[],
    )


def _fitted_caution(home: Home, own: OwnDraft) -> list[str]:
    is_fitted = was_fitted(home, own.rated, [own.entry.draft_id], own.drafts)
    if is_fitted is None:
        return [CANNOT_TELL.format(drafts="this draft")]
    caution = "The bot was fitted on this draft, so it agrees with you more than it otherwise would."
    return [caution] if is_fitted[0] else []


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
