"""What `draftcal deck` prints: a summary to read, or JSON."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from pipeline.cards.card import Card
from pipeline.exports.decklists import Decklist
from pipeline.text.terminal import printable


def summary(decks: Sequence[Decklist], cards: Sequence[Card]) -> str:
    best = decks[0]
    cost = {card.name: card.mana_cost for card in cards}
    width = max(map(len, best.main))
    lines = [f"{best.title}: {sum(best.spells.values())} spells and {sum(best.lands.values())} lands", ""]
    lines += [f"{copies:>2} {name:<{width}}  {cost[name]}".rstrip() for name, copies in best.spells.items()]
    lines += ["", *(f"{copies:>2} {name}" for name, copies in best.lands.items())]
    cuts = Counter(cards[c].name for c in best.deck.cuts)
    if cuts:
        lines += ["", "Nearest cuts", *(f"{copies:>2} {name}" for name, copies in cuts.items())]
    if decks[1:]:
        lines += ["", "Runners-up, and how far behind they score"]
    for other in decks[1:]:
        gained = Counter(other.spells) - Counter(best.spells)
        lines.append(
            f"   {other.deck.label:<5} {best.deck.score - other.deck.score:>5.1f}  {_some(gained)}".rstrip()
        )
    return "".join(f"{printable(line)}\n" for line in lines)


def as_json(decks: Sequence[Decklist], cards: Sequence[Card]) -> str:
    described = [
        {
            "colors": each.deck.main_colors,
            "splash": each.deck.splash,
            "score": round(each.deck.score, 3),
            "main": each.main,
            "sideboard": each.sideboard,
            "cuts": [cards[c].name for c in each.deck.cuts],
            "missing_spells": each.deck.missing_spells,
        }
        for each in decks
    ]
    best, *others = described
    return json.dumps(best | {"runners_up": others}, indent=2) + "\n"


def _some(gained: Mapping[str, int], shown: int = 2) -> str:
    names = list(gained)[:shown]
    more = sum(gained.values()) - sum(gained[name] for name in names)
    listed = f"with {'; '.join(names)}" if names else ""
    return f"{listed} and {more} more" if more else listed
