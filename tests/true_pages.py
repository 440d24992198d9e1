"""Writes replays and reviews, and has page_claims.py check them."""

from collections import Counter

from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import predict
from pipeline.bots.simulator import simulate
from pipeline.exports.decklists import decklists
from pipeline.play.review import review_draft
from pipeline.report.replay import replay_page
from pipeline.report.review import review_page
from pipeline.report.story import Player
from tests.page_claims import check_page, check_scores


def check_replays(rated, boosters, pods):
    """Count the reasons checked, by term."""
    bot = rated.bot()
    said = Counter()
    for seed in range(pods):
        pod = simulate(bot, boosters, 1, seed)
        players = [Player("bot", bot, deck) for deck in decklists(rated, pod.picks[0])]
        page = replay_page(rated, pod, players, "", "")
        traits = [MEAN_PERSONALITY] * len(players) if pod.personalities is None else pod.personalities[0]
        said += check_page(page, rated.cards, bot, pod.drafts(), traits)
        check_scores(page, predict(bot, pod.drafts(), traits).scores)
    return said


def check_reviews(rated, boosters, drafts):
    """Count the reasons checked, by term."""
    bot = rated.bot()
    usual = simulate(bot, boosters, 10, 0)
    said = Counter()
    for row in range(len(drafts)):
        draft = drafts[row : row + 1]
        page = review_page(review_draft(rated, "skilled", draft, usual))
        said += check_page(page, rated.cards, bot, draft)
        check_scores(page, predict(bot, draft).scores)
    return said
