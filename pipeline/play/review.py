"""A player's own draft, beside the published bot."""

from dataclasses import replace

from pipeline.bots.scorer import predict
from pipeline.bots.simulator import simulate
from pipeline.exports.decklists import decklists
from pipeline.home import Home
from pipeline.play.fitted import CANNOT_TELL, was_fitted
from pipeline.play.flow import color_flows
from pipeline.play.own_draft import OwnDraft
from pipeline.play.reshape import resized, shape_in_words
from pipeline.play.simulate import cohort_of
from pipeline.play.unrated import with_unrated
from pipeline.release.runs import published_pods
from pipeline.report.replay import Player, seat_story
from pipeline.report.review import DraftReview, differences
from pipeline.settings import load_settings

USUAL_PODS = 250  # that say when each card is usually taken
SOURCES = {"17lands": "17Lands", "mtgo": "MTGO"}


def review(home: Home, own: OwnDraft, pod: str) -> DraftReview:
    """Score the draft as `evaluate` does, and find its differences, its colours' flow and its best deck."""
    rated = own.rated
    draft = own.drafts
    entry = own.entry
    bot = with_unrated(rated.bot(pod), [card.name for card in own.unrated])
    shown = replace(rated, cards=(*rated.cards, *own.unrated))
    predicted = predict(bot, draft)
    (deck,) = decklists(rated, [own.rated_pool], pod)
    story = seat_story(shown, Player("you", bot, deck, is_person=True), draft, first_turn=own.first_turn)

    boosters = resized(published_pods(home, rated.set_code)[1], rated.cards, draft.shape)
    queue = rated.bots.get("field", rated.bot(pod))  # the nearest to the people at the table
    threads = load_settings(home.settings_file).calibration.threads
    usual = simulate(queue, boosters, USUAL_PODS, 0, threads=threads)
    cohort, is_thin = cohort_of(home, rated)
    date = f" · {entry.drafted_at:%Y-%m-%d}" if entry.drafted_at else ""
    return DraftReview(
        rated=shown,
        shape=draft.shape,
        caption=f"{SOURCES.get(entry.source, entry.source.title())}{date} · {shape_in_words(draft.shape)}",
        cohort="" if is_thin else cohort,
        story=story,
        choices=int(draft.is_choice.sum()),
        hits=int((draft.is_choice & (predicted.best_cards == draft.picks)).sum()),
        differences=differences(story, draft, len(rated.cards)),
        flows=color_flows(draft, usual, bot.features.colors),
        cautions=[*_fitted_caution(home, own), *own.cautions, *([cohort] if is_thin else [])],
    )


def _fitted_caution(home: Home, own: OwnDraft) -> list[str]:
    is_fitted = was_fitted(home, own.rated, [own.entry.draft_id], own.drafts)
    if is_fitted is None:
        return [CANNOT_TELL.format(drafts="this draft")]
    caution = "The bot was fitted on this draft, so it agrees with you more than it otherwise would."
    return [caution] if is_fitted[0] else []
