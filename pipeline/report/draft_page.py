"""draft.html: a draft against the bots, in one file. Afterwards it is the replay page of that draft."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.bots.drafts import Boosters, DraftShape
from pipeline.cards.card import Card
from pipeline.cards.costs import costs, mana_colors
from pipeline.cards.roles import curve_slot, is_fixer
from pipeline.report.boosters import boosters_document
from pipeline.report.rendering import CURVE_LABELS, color_class, render, stats
from pipeline.report.replay import layout, replay_context

MODULE = Path(__file__).parents[1] / "js" / "draftcal.js"
MOST_PACKS = 8000  # so that the page is small enough for a phone


def draft_page(ratings: Mapping[str, Any], boosters: Boosters, cohort: str) -> str:
    """Return the page, for a set's parsed ratings.json and its packs."""
    shape = DraftShape(**ratings["shape"])
    cards = [
        Card(**{key: entry[key] for key in Card.__annotations__ if key in entry})
        for entry in ratings["cards"]
    ]
    run = {
        "ratings": {**ratings, "bots": {"skilled": ratings["bots"]["skilled"]}},
        "facts": [_facts(card) for card in cards],
        "layout": layout(shape, [*range(shape.turns)]),
        "cohort": cohort,
    }
    return render(
        "draft.html",
        rated=ratings,
        caption=ratings["set_code"],
        module=MODULE.read_text(encoding="utf-8"),
        run=run,
        boosters=boosters_document(ratings, boosters, MOST_PACKS),
        curve_labels=CURVE_LABELS,
        facts=[],  # the page's script fills these two in, from the run that its draft began with
        draft={},
        **replay_context(shape),
    )


def _facts(card: Card) -> dict[str, object]:
    """Give what the page's scripts need of a card and ratings.json lacks, so that they parse no rules text."""
    return {
        "stats": stats(card),
        "color": color_class(card),
        "pips": [cost.pips for cost in costs(card)],
        "slot": curve_slot(card),
        "makes": mana_colors(card),
        "isLand": card.is_land,
        "isBasic": card.is_basic_land,
        "isCreature": "Creature" in card.front_type,
        "isFixer": is_fixer(card),
    }
