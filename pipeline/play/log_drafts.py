"""The drafts of a player's log, once it is in a scratch warehouse: listing them, and reading one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pipeline.bots.drafts import Drafts, DraftShape
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.errors import NotEnoughDataError
from pipeline.settings import Settings
from pipeline.warehouse.cohort import drafts_as_arrays
from pipeline.warehouse.database import Connection, query
from pipeline.warehouse.temporary import card_places
from pipeline.warehouse.transform import cards_from


@dataclass(frozen=True)
class DraftEntry:
    """What the logs say of one seat's draft."""

    number: int  # from 1, oldest first
    shape: DraftShape
    key: int
    draft_id: str
    pod_id: str | None
    set_code: str
    is_cube: bool
    source: str
    drafted_at: datetime | None
    picks: int
    first_pick: str

    @property
    def line(self) -> str:
        """Describe the draft so that its player knows it, without anyone's name."""
        time = f"{self.drafted_at:%Y-%m-%d %H:%M}" if self.drafted_at else "no date"
        return (
            f"{self.number:>3}  {self.draft_id}  {self.set_code}  {time}  {self.picks} cards, "
            f"first {self.first_pick}"
        )


def list_drafts(connection: Connection) -> list[DraftEntry]:
    """List the drafts of a scratch warehouse, oldest first."""
    rows = connection.execute(query("review/drafts")).fetchall()
    if not rows:
        raise NotEnoughDataError(
            "The log holds no draft with a finished pick. Check that it is the right file."
        )
    return [DraftEntry(number, DraftShape(*row[:5]), *row[5:]) for number, row in enumerate(rows, 1)]


def cards_shown(connection: Connection, entry: DraftEntry) -> dict[str, int]:
    """Name the cards that a draft showed, each with the copies that were taken before its log begins."""
    return dict(connection.execute(query("review/cards"), {"draft_key": entry.key}).fetchall())


def read_draft(
    connection: Connection, entry: DraftEntry, cards: Sequence[Card], settings: Settings
) -> tuple[Drafts, tuple[Card, ...], list[int]]:
    """Read one draft, the cards of it that `cards` lacks, and those taken before its log begins."""
    shown = cards_shown(connection, entry)
    indices, extra_names = card_places(shown, CardIndex(cards, settings.cards.aliases))
    rows = connection.sql("FROM cards WHERE set_code = ?", params=[entry.set_code]).to_arrow_table()
    facts = {card.name: card for card in cards_from(rows)}
    return (
        drafts_as_arrays(connection, [entry.key], entry.shape, indices, settings.cohort.include_auto_picks),
        tuple(facts.get(name, Card(name)) for name in extra_names),
        [indices[name] for name, copies in shown.items() for _ in range(copies)],
    )
