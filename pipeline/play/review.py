"""A player's own draft, beside the published bot."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.bots.drafts import Drafts, Pods
from pipeline.bots.simulator import simulate
from pipeline.cards.card import Card
from pipeline.decks.builder import build_deck
from pipeline.exports.decklists import Decklist, deck_values_of
from pipeline.home import Home
from pipeline.play.differences import agreement, choices_in, differences
from pipeline.play.fitted import CANNOT_TELL, was_fitted
from pipeline.play.flow import color_flows
from pipeline.play.own_draft import OwnDraft
from pipeline.play.reshape import resized, shape_in_words
from pipeline.play.simulate import cohort_of
from pipeline.play.unrated import with_unrated
from pipeline.ratings_file import RatedSet
from pipeline.release.published import published_pods
from pipeline.report.review import DraftReview
from pipeline.report.story import Player, seat_story
from pipeline.settings import load_settings

USUAL_PODS = 250  # that say when each card is usually taken
SOURCES = {"17lands": "17Lands", "mtgo": "MTGO"}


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
