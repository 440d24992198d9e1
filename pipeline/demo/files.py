"""The demo's input: an invented set's card file and logs, in the formats that real ones have."""

import datetime as dt
import json
import uuid
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts
from pipeline.cards.card import BETWEEN_TEXTS, Card
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.demo.world import World

FIRST_DAY = dt.datetime(2026, 1, 5)
FIRST_MTGO_DRAFT = dt.datetime(2025, 1, 13, 18, 30)


def write_logs(
    folder: Path, world: World, skilled: int = 1200, crowd: int = 1200, mtgo: int = 10, seed: int = 0
) -> None:
    """Write that many drafts of each kind. Everyone sits among the crowd; only skill columns tell them apart."""
    folder.mkdir(parents=True, exist_ok=True)
    code = world.set_code
    rng = np.random.default_rng(seed)
    write_cards(folder / f"{code}-cards.json", world.cards)
    kinds = ((skilled, world.skilled), (crowd, world.crowd), (mtgo, world.crowd))
    *arena, online = (
        world.drafts(count, int(rng.integers(2**31)), bot, among=world.crowd) for count, bot in kinds
    )
    win_rates = np.concatenate([rng.integers(30, 37, skilled), rng.integers(20, 30, crowd)]) / 50
    seats = [
        Seat(
            rng.bytes(16).hex(),
            FIRST_DAY + dt.timedelta(days=28 * rng.random()),
            games=100,
            win_rate=win_rate,
        )
        for win_rate in win_rates
    ]
    if seats:
        suffix = f".{seed}.csv.gz" if seed else ".csv.gz"
        path = folder / f"draft_data_public.{code}.PremierDraft{suffix}"
        write_drafts(path, Drafts.joined(arena), world.names, seats, code)
    if mtgo:
        write_mtgo_logs(folder / "mtgo", online, world.names, code)


def write_mtgo_logs(folder: Path, drafts: Drafts, names: Sequence[str], set_code: str) -> list[Path]:
    """Write one MTGO log a seat, a minute apart and named as the client names them."""
    folder.mkdir(parents=True, exist_ok=True)
    codes = set_code.split("-") if "-" in set_code else [set_code] * drafts.shape.rounds
    paths = []
    for row in range(len(drafts)):
        time = FIRST_MTGO_DRAFT + dt.timedelta(minutes=row)
        event = 7000 + row
        stamp = f"{time.month}/{time.day}/{time.year} {int(f'{time:%I}')}:{time:%M:%S %p}"
        players = [f"    Drafter{seat}" for seat in range(1, drafts.shape.pod_size)]
        lines = [f"Event #: {event}", f"Time:    {stamp}", "Players:", "--> Drafter0", *players, ""]
        lines += _mtgo_picks(drafts, row, names, codes)
        paths.append(folder / f"Drafter-{time.year}.{time.month}.{time.day}-{event}-{''.join(codes)}.txt")
        paths[-1].write_bytes("\r\n".join([*lines, ""]).encode())
    return paths


def _mtgo_picks(drafts: Drafts, row: int, names: Sequence[str], codes: Sequence[str]) -> Iterator[str]:
    """Yield the lines of one seat's picks. A pick whose pack was not seen is left out."""
    shape = drafts.shape
    last_round = 0
    places = list(zip(shape.pack_numbers.tolist(), shape.pick_numbers.tolist(), strict=True))
    for (round_, number), group in groupby(range(shape.turns), places.__getitem__):
        turns = [turn for turn in group if drafts.picks[row, turn] != NO_CARD]
        pack = [card for card in drafts.packs[row, turns[0]].tolist() if card != NO_CARD] if turns else []
        if not pack:
            continue
        if round_ != last_round:
            yield from (f"------ {codes[round_ - 1]} ------ ", "")
        last_round = round_
        taken = drafts.picks[row, turns].tolist()
        yield from (f"--: {names[pack[-1]]}", "", f"Pack {round_} pick {number}:")
        for card in pack:
            yield f"{'-->' if card in taken else '   '} {names[card].replace(' // ', '/')}"
            if card in taken:
                taken.remove(card)
        yield ""


def write_cards(path: Path, cards: Sequence[Card]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps([card_object(card) for card in cards], indent=1), encoding="utf-8")


def card_object(card: Card) -> dict[str, Any]:
    name = card.full_name or card.name
    identity = {
        "object": "card",
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{card.printing_set}/{card.collector_number}/{name}")),
        "oracle_id": card.oracle_id,
        "name": name,
        "lang": "en",
        "set": card.printing_set.lower(),
        "collector_number": card.collector_number,
        "rarity": card.rarity,
        "cmc": card.mana_value,
        "type_line": card.type_line,
        "color_identity": list(card.color_identity),
    }
    if card.produced_mana:
        identity["produced_mana"] = list(card.produced_mana)
    front: dict[str, Any] = {"mana_cost": card.mana_cost, "colors": list(card.colors)}
    if card.power or card.toughness:
        front |= {"power": card.power, "toughness": card.toughness}
    if " // " not in name:
        return identity | front | {"layout": "normal", "oracle_text": card.oracle_text}
    faces = _faces(card, name)
    if " // " in card.name:
        return identity | front | {"layout": "split", "card_faces": faces}
    return identity | {"layout": "transform", "card_faces": [faces[0] | front, *faces[1:]]}


def _faces(card: Card, name: str) -> list[dict[str, Any]]:
    parts = zip_longest(
        name.split(" // "),
        card.mana_cost.split(" // "),
        card.type_line.split(" // "),
        card.oracle_text.split(BETWEEN_TEXTS),
        fillvalue="",
    )
    keys = ("name", "mana_cost", "type_line", "oracle_text")
    return [{"object": "card_face", **dict(zip(keys, face, strict=True))} for face in parts]
