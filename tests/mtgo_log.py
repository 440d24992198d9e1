"""Generated drafts, written as MTGO and its look-alikes write them. A pick with no pack is left out."""

import datetime as dt
from collections.abc import Iterator, Sequence
from typing import Literal
from uuid import UUID

from pipeline.bots.drafts import Drafts
from pipeline.logs.seat import Pick
from tests.logs import indexes_taken, seat_picks

Style = Literal["2011", "2016", "2023", "draftmancer", "xmage", "dr4ft"]

START = dt.datetime(2025, 1, 13, 18, 30)


def mtgo_log(
    drafts: Drafts,
    row: int,
    names: Sequence[str],
    set_code: str,
    style: Style = "2016",
    time: dt.datetime = START,
) -> str:
    """`set_code` may be one a round, as AAA-AAA-BBB."""
    shape = drafts.shape
    picks = [pick for pick in seat_picks(drafts, row, names) if pick.pack]
    lines = [*_header(style, row, time, shape.pod_size), ""]
    for pack_number, code in enumerate(_round_codes(set_code, shape.rounds), start=1):
        round_ = [pick for pick in picks if pick.pack_number == pack_number]
        if round_ and style != "2023":
            lines += [f"------ {code} ------" + " " * (style == "2016"), ""]
        logged_picks = _one_card_each(round_) if style == "dr4ft" else round_
        for pick in logged_picks:
            if style == "2023" and pack_number == 1:
                lines += [f"------ Pack 1: The Set Called {code} ------ ", ""]
            lines += _block(style, pick)
    text = ("\r\n" if style.isdigit() else "\n").join(line or " " * (style == "2011") for line in lines)
    return text.rstrip() if style == "dr4ft" else text + ("\r\n" if style.isdigit() else "\n")


def _round_codes(set_code: str, rounds: int) -> list[str]:
    return set_code.split("-") if "-" in set_code else [set_code] * rounds


def _header(style: Style, row: int, time: dt.datetime, pod_size: int) -> list[str]:
    event = str(UUID(int=row + 1)) if style in ("xmage", "dr4ft") else str(7000 + row)
    stamp = f"   {time.month}/{time.day}/{time.year} {int(f'{time:%I}')}:{time:%M:%S %p}"
    if style == "draftmancer":
        event = f"table_{int(time.replace(tzinfo=dt.UTC).timestamp() * 1000)}"
        stamp = f"{time:%a, %d %b %Y %H:%M:%S} GMT"
    elif style == "dr4ft":
        stamp = f"{time:%Y%m%d_%H%M%S}"
    players = [_item(f"Drafter{seat}", seat == 0 and style != "xmage") for seat in range(pod_size)]
    return [f"Event #: {event}", f"Time: {stamp}", "Players:" + " " * (style == "2011"), *players]


def _item(text: object, is_marked: bool) -> str:
    return f"--> {text}" if is_marked else f"    {text}"


def _one_card_each(round_: Sequence[Pick]) -> Iterator[Pick]:
    """dr4ft lists the card taken first."""
    for pick in round_:
        pack = list(pick.pack)
        for card in pick.taken:
            pack.remove(card)
            number = len(round_[0].pack) - len(pack)
            yield Pick(pick.pack_number, number, (card,), (card, *pack))


def _block(style: Style, pick: Pick) -> list[str]:
    number = pick.pick_number
    if style == "2023" and number > 1:
        number = 3 if len(pick.pack) <= 3 else 2
    marked = indexes_taken(pick)
    lines = [f"--: {pick.pack[-1]}", ""] * (style == "2016") + [f"Pack {pick.pack_number} pick {number}:"]
    for index, card in enumerate(pick.pack):
        name = str(card) if style == "draftmancer" else str(card).replace(" // ", "/")
        suffix = {"2011": " (FOIL)" * (index == 3), "draftmancer": f" (GEN) {index + 1}"}.get(style, "")
        lines.append(_item(name + suffix, card in pick.taken if style == "xmage" else index in marked))
    if style == "2023":
        lines += ["", *(f"Picked: {card}".replace(" // ", "/") for card in pick.taken)]
    return [*lines, ""]
