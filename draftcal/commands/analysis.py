"""The commands that ask questions of a release and its bots."""

import json
import sys
from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from draftcal.options import (
    HERE,
    HomeOption,
    JsonOption,
    NeverDownloads,
    OverwriteOption,
    PodChoice,
    PodOption,
    SetOption,
)
from pipeline.errors import DraftcalError, UsageError
from pipeline.home import Home
from pipeline.outputs import check_outputs
from pipeline.text.terminal import printable

if TYPE_CHECKING:
    from pipeline.play.evaluate import Agreement
    from pipeline.play.explain import Comparison, Explanation, ScoredCard

app = typer.Typer()

LISTS = ("--pack", "--pool", "--seen")
SHOWN_CHANCE = 0.05


class RowFormat(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="A DuckDB query, such as 'FROM card_stats'.")],
    output: Annotated[RowFormat, typer.Option("--format", help="How to print the rows.")] = RowFormat.table,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Query the current release."""
    from draftcal.query_output import write_answer

    write_answer(Home.at(home).database, query, output.value, sys.stdout)


@app.command(context_settings={"ignore_unknown_options": True})  # an option cannot take any number of values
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
    as_json: JsonOption = False,
    pod: PodOption = PodChoice.skilled,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Show each card's score in a pack, term by term."""
    from pipeline.bots.reasons import PickFacts
    from pipeline.bots.scorer import PickScorer
    from pipeline.cards.names import CardIndex
    from pipeline.play.explain import compare_best, explain_pick, pick_state
    from pipeline.play.personalities import personality_named
    from pipeline.release.published import published_ratings
    from pipeline.settings import load_settings

    lists = _card_lists(words or [])
    pack = [card for cards in lists["--pack"] for card in cards]
    pool = [card for cards in lists["--pool"] for card in cards]
    if not pack:
        raise UsageError("Name the cards on offer: --pack CARD CARD ...")
    settings = load_settings(Home.at(home).settings_file)
    rated = published_ratings(Home.at(home), set_code)
    bot = rated.bot(pod.value)
    index = CardIndex(rated.cards, settings.cards.aliases)
    state = pick_state(
        index.require, pack, pool, lists["--seen"], personality_named(personality, bot, settings)
    )
    found = explain_pick(PickScorer(bot, rated.shape), state, rated.cards, rated.shape)
    found = replace(found, cards=found.best_first)
    comparison = compare_best(PickFacts(rated.cards, bot, rated.shape, state), found)
    if as_json:
        document = asdict(found) | {"comparison": asdict(comparison) if comparison else None}
        print(json.dumps(document, indent=2, ensure_ascii=False))
    else:
        print(_explanation_text(found, comparison))


@app.command()
def evaluate(
    logs: Annotated[
        list[Path], typer.Argument(exists=True, metavar="LOG...", help="Logs, or folders of them.")
    ],
    set_code: SetOption,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The CSV file to write.")],
    pod: PodOption = PodChoice.skilled,
    overwrite: OverwriteOption = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Score the published bot on logs, without loading them."""
    from pipeline.play.evaluate import evaluate

    check_outputs({"--out": out}, Home.at(home), logs, overwrite)
    result = evaluate(Home.at(home), set_code, pod.value, logs, out)
    if result.new.drafts:
        print(f"The bot agrees with {_agreement_text(result.new)}.")
    if result.fitted.drafts:
        print(
            f"The bot agrees with {_agreement_text(result.fitted)} that it was fitted on, which are no test of it."
        )
    print(f"Wrote {out}")


@app.command()
def archetypes(set_code: SetOption, home: HomeOption = HERE, offline: NeverDownloads = False) -> None:
    """Suggest second strategies within pairs, as lines for draftcal.toml."""
    from pipeline.release.folders import RunFolder
    from pipeline.release.published import published_ratings

    record = RunFolder.of(Home.at(home), published_ratings(Home.at(home), set_code).run_id).record
    failure = record.failed_stages.get("archetypes")
    if failure:
        raise DraftcalError(f"The live run's archetypes stage failed ({failure}).")
    if not record.suggested_archetypes:
        print("# No pair's pools fall into two clear kinds.")
    for each in record.suggested_archetypes:
        print(
            f"# {each.share:.0%} of {each.colors} pools; the split is {each.separation:.1f} times as clear as chance."
        )
        print(f"[sets.{_toml(set_code)}.archetypes.{_toml(f'{each.colors} {each.key_cards[0]}')}]")
        print(f"colors = {_toml(each.colors)}\nkey_cards = {_toml(each.key_cards)}\n")


def _agreement_text(agreement: "Agreement") -> str:
    share = f" ({agreement.hits / agreement.choices:.1%})" if agreement.choices else ""
    return f"{agreement.hits:,} of {agreement.choices:,} picks{share} in {agreement.drafts:,} drafts"


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _card_lists(words: list[str]) -> dict[str, list[list[str]]]:
    lists: dict[str, list[list[str]]] = {option: [] for option in LISTS}
    cards: list[str] | None = None
    for word in words:
        option, _, value = word.partition("=")
        if option in lists:
            cards = [value] if value else []
            lists[option].append(cards)
        elif word.startswith("--") or cards is None:
            raise UsageError(
                f"Did not expect {word!r}. Cards follow {', '.join(LISTS)}; see `draftcal explain --help`."
            )
        else:
            cards.append(word)
    return lists


def _explanation_text(explanation: "Explanation", comparison: "Comparison | None") -> str:
    leanings = ", ".join(f"{name} {p:.0%}" for name, p in explanation.strategies.items() if p >= SHOWN_CHANCE)
    best = explanation.cards[0]
    otherwise = explanation.best_without_taste
    lines = [
        f"Pack {explanation.pack_number}, pick {explanation.pick_number}. Leaning: {leanings}.",
        "A card's terms add up to its score. Each is measured from its mean in the pack.",
    ]
    if otherwise.card != best.card:
        lines.append(f"This bot's own taste puts {best.card} above {otherwise.card}.")
    if comparison:
        lines += [
            "",
            f"The bot puts {comparison.best} first, and {comparison.rival} next.",
            *comparison.lines,
        ]
    for card in explanation.cards:
        lines += ["", *_card_lines(card)]
    return "\n".join(map(printable, lines))


def _card_lines(card: "ScoredCard") -> list[str]:
    """List a card's score and its terms, largest first. The smallest are summed on one line."""
    from pipeline.bots.terms import BASELINE, NOTABLE, in_hundredths

    terms = in_hundredths(card.terms)
    score = sum(terms.values())
    baseline = terms.pop(BASELINE)
    largest_first = sorted(terms.items(), key=lambda item: -abs(item[1]))
    shown = {term.replace("_", " "): size for term, size in largest_first if abs(size) >= 100 * NOTABLE}
    shown["smaller terms"] = score - baseline - sum(shown.values())
    shown["pack mean"] = baseline
    verdict = f"taken {card.probability:.0%} of the time" if card.is_allowed else "barred by the rails"
    heading = f"{score / 100:+7.2f}  {card.card}: {verdict}"
    return [heading, *(f"{size / 100:+11.2f}  {name}" for name, size in shown.items() if size)]
