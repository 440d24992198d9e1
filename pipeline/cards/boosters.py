"""How often each card is opened, from the booster sheets of an MTGJSON set file."""

from collections import Counter
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from pipeline.errors import RefusedFileError
from pipeline.text.decode import read_text

MAX_BYTES = 100_000_000
KINDS = ("play-arena", "arena", "play", "draft", "default")  # of booster, the nearest to Arena's first


class _Pack(BaseModel):
    contents: dict[str, int]  # the cards drawn from each sheet
    weight: float = Field(gt=0)


class _Sheet(BaseModel):
    cards: dict[str, float]  # weights, by uuid


class _Booster(BaseModel):
    boosters: list[_Pack] = Field(min_length=1)
    sheets: dict[str, _Sheet]


class _Card(BaseModel):
    uuid: str
    name: str


class _Set(BaseModel):
    booster: dict[str, _Booster]
    cards: list[_Card]


class _File(BaseModel):
    data: _Set


def read_open_rates(path: Path) -> tuple[dict[str, float], float]:
    """Give the copies of each card in a pack, by name, and the cards in a pack.

    Guests from other sets count towards the pack, but the file does not name them.
    """
    try:
        with path.open("rb") as stream:
            data = _File.model_validate_json(read_text(stream, MAX_BYTES)).data
        booster = data.booster[next(kind for kind in KINDS if kind in data.booster)]
        names = {card.uuid: card.name for card in data.cards}
        rates = Counter[str]()
        total = sum(pack.weight for pack in booster.boosters)
        for pack in booster.boosters:
            for sheet, count in pack.contents.items():
                weights = booster.sheets[sheet].cards
                scale = count * pack.weight / total / sum(weights.values())
                rates.update({uuid: scale * weight for uuid, weight in weights.items()})
    except (ValidationError, StopIteration, KeyError, ZeroDivisionError):
        raise RefusedFileError(
            f"{path.name} is not an MTGJSON set file with draft boosters. Some sets have none: remove `boosters` "
            "from draftcal.toml to infer the packs from the card table."
        ) from None
    by_name: dict[str, float] = {}
    for uuid in rates.keys() & names.keys():
        by_name[names[uuid]] = by_name.get(names[uuid], 0) + rates[uuid]
    return by_name, sum(rates.values())
