import json
from typing import TYPE_CHECKING, Annotated

import typer

from draftcal.options import HERE, HomeOption, OfflineOption, PodChoice, PodOption, SetOption, home_at
from pipeline.errors import UsageError

if TYPE_CHECKING:
    from pipeline.play.explain import Explanation

LISTS = ("--pack", "--pool", "--seen")
SHOWN_CHANCE = 0.05
# Lets the lists through, as an option cannot take any number of values.
CONTEXT = {"ignore_unknown_options": True}


def explain(
    set_code: SetOption,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="--pack CARD... [--pool CARD...] [--seen CARD...]...",
            help="The pack; the pool, in the order taken; and the earlier packs, one --seen for each pool card.",
        ),
    ] = None,
    personality: Annotated[
        str | None, typer.Option(help="A name from draftcal.toml, or a number as a seed.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    pod: PodOption = PodChoice.skilled,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Show each card's score in a pack, term by term."""
    from dataclasses import asdict

    from pipeline.play.explain import explain_pack

    lists = _card_lists(words or [])
    pack, pool = ([card for cards in lists[option] for card in cards] for option in ("--pack", "--pool"))
    if not pack:
        raise UsageError("Name the cards on offer: --pack CARD CARD ...")
    explanation = explain_pack(home_at(home), set_code, pod.value, pack, pool, lists["--seen"], personality)
    print(json.dumps(asdict(explanation), indent=2, ensure_ascii=False) if as_json else _as_text(explanation))


def _card_lists(words: list[str]) -> dict[str, list[list[str]]]:
    lists: dict[str, list[list[str]]] = {option: [] for option in LISTS}
    cards: list[str] | None = None
    for word in words:
        option, _, value = word.partition("=")
        if option in lists:
            lists[option].append(cards := [value] if value else [])
        elif word.startswith("--") or cards is None:
            raise UsageError(
                f"Did not expect {word!r}. Cards follow {', '.join(LISTS)}; see `draftcal explain --help`."
            )
        else:
            cards.append(word)
    return lists


def _as_text(explanation: "Explanation") -> str:
    from pipeline.text.terminal import printable

    leanings = ", ".join(f"{name} {p:.0%}" for name, p in explanation.strategies.items() if p >= SHOWN_CHANCE)
    lines = [f"Pack {explanation.pack_number}, pick {explanation.pick_number}. Leaning: {leanings}."]
    for card in explanation.cards:
        verdict = f"taken {card.probability:.0%} of the time" if card.is_allowed else "barred by the rails"
        lines += ["", f"{card.score:+7.2f}  {card.card}: {verdict}"]
        lines += [
            f"{value:+11.2f}  {term.replace('_', ' ')}"
            for term, value in card.terms.items()
            if round(value, 2)
        ]
    return "\n".join(map(printable, lines))
