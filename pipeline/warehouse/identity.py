"""One draft is one draft, however it arrives: decides which records are the same, and names each draft."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from pipeline.cards.names import name_key
from pipeline.warehouse.database import Connection, insert, query, registered, scalar

MAX_SEATS = 16  # of one pod, which share Arena's draft id

_MAY_OVERLAP = "SELECT NOT bool_and(is_bulk) OR min(source) < max(source) FROM live_records"


@dataclass(frozen=True)
class DraftRecord:
    """One file's account of one seat's draft."""

    record_id: int
    pick_list_id: int
    source: str
    source_id: str | None
    account: str | None
    course_id: str | None
    former_id: str | None  # of the draft that it belonged to before
    opening: Sequence[str]  # its earliest pack, and then the card taken from it
    is_superseded: bool  # its file has been read again; it only passes its id on


@dataclass(frozen=True)
class Overlap:
    """Two records, the picks that both have, and those of them on which they differ."""

    one: int
    other: int
    shared: int = 0
    differing: int = 0
    is_certain: bool = False  # the second's pool shows them to be one draft, even if a pick differs


@dataclass(eq=False)
class _RecordGroup:
    records: list[DraftRecord]
    pick_lists: set[int]
    labels: dict[str, str]  # a draft has one id in each source, and one account


class _RecordGroups:
    """Records, joined into drafts. Two that cannot be the same never meet, even by way of a third."""

    def __init__(self, records: Iterable[DraftRecord], overlaps: Iterable[Overlap]) -> None:
        self.of: dict[int, _RecordGroup] = {}
        for record in records:
            labels = {record.source: record.source_id, "account": record.account}
            known = {kind: label for kind, label in labels.items() if label}
            self.of[record.record_id] = _RecordGroup([record], {record.pick_list_id}, known)
        self._disagreement: defaultdict[int, dict[int, float]] = defaultdict(dict)
        for overlap in overlaps:
            if overlap.differing:
                one = self.of[overlap.one].records[0].pick_list_id
                other = self.of[overlap.other].records[0].pick_list_id
                share = overlap.differing / overlap.shared
                self._disagreement[one][other] = share
                self._disagreement[other][one] = share

    def join(self, one: int, other: int, tolerance: float = 0) -> bool:
        """Join two records' drafts, unless more than `tolerance` of the picks that they share differ."""
        small, large = sorted((self.of[one], self.of[other]), key=lambda draft: len(draft.records))
        if small is large:
            return True
        if any(large.labels.get(kind, label) != label for kind, label in small.labels.items()):
            return False
        for pick_list in small.pick_lists:
            rivals = self._disagreement[pick_list].items()
            if any(share > tolerance and rival in large.pick_lists for rival, share in rivals):
                return False
        large.records += small.records
        large.pick_lists |= small.pick_lists
        large.labels |= small.labels
        self.of.update((record.record_id, large) for record in small.records)
        return True

    def join_by(self, keys: Iterable[tuple[Hashable, int]], tolerance: float = 0) -> None:
        """Join the records that have the same key."""
        firsts = defaultdict[Hashable, list[int]](list)
        for key, record_id in keys:
            is_joined = any(self.join(first, record_id, tolerance) for first in firsts[key])
            if not is_joined and len(firsts[key]) < MAX_SEATS:
                firsts[key].append(record_id)


def draft_ids(records: Sequence[DraftRecord], overlaps: Sequence[Overlap]) -> dict[int, str]:
    """Give the id of each record's draft. Ids are trusted first, and then the picks themselves."""
    drafts = _RecordGroups(records, overlaps)
    by_id = [((r.source, r.source_id), r) for r in records if r.source_id]
    drafts.join_by(((key, r.record_id) for key, r in by_id if not _shares_id_with_pod(r)), tolerance=1)
    drafts.join_by(((key, r.record_id) for key, r in by_id), tolerance=0.5)
    drafts.join_by(((r.course_id, r.record_id) for r in records if r.course_id), tolerance=0.5)
    for logged, exported in _exports(records):
        drafts.join(logged, exported, tolerance=0.5)
    drafts.join_by((r.pick_list_id, r.record_id) for r in records if r.opening)
    for overlap in overlaps:
        drafts.join(overlap.one, overlap.other, tolerance=1 if overlap.is_certain else 0)

    members = [sorted(d.records, key=lambda r: r.record_id) for d in dict.fromkeys(drafts.of.values())]
    members = [group for group in members if not all(record.is_superseded for record in group)]
    ids: dict[int, str] = {}
    uses = defaultdict[str, int](int)
    taken = set()
    for group in sorted(members, key=lambda group: (not any(r.former_id for r in group), group[0].record_id)):
        stem = _natural_id(group)
        draft_id = stem
        while draft_id in taken:
            uses[stem] += 1
            draft_id = f"{stem}-{uses[stem] + 1}"
        taken.add(draft_id)
        ids.update((record.record_id, draft_id) for record in group if not record.is_superseded)
    return ids


def _exports(records: Sequence[DraftRecord]) -> list[tuple[int, int]]:
    """Pair each pick table's record with a log's whose draft has the same id, as in draftcal's own `picks`."""
    logged = {r.former_id or r.source_id: r.record_id for r in records if r.source != "table"}
    return [
        (logged[r.source_id], r.record_id) for r in records if r.source == "table" and r.source_id in logged
    ]


def _shares_id_with_pod(record: DraftRecord) -> bool:
    return record.source == "arena"


def _natural_id(records: Sequence[DraftRecord]) -> str:
    """Choose the id that the draft already had, or its source's, or else one made from its earliest pick."""
    for draft_id in [r.former_id for r in records] + [r.source_id for r in records]:
        if draft_id:
            return draft_id
    opening = next((record.opening for record in records if record.opening), ())
    fronts = [name_key(name.partition("/")[0]) for name in opening]
    return hashlib.sha256(repr((sorted(fronts), fronts[-1:])).encode()).hexdigest()[:20]


def identify_drafts(connection: Connection) -> None:
    """Fill `record_drafts`. A record that is not in it belongs to the draft of its `source_id`."""
    overlaps = []
    if scalar(connection, _MAY_OVERLAP):
        overlaps = [Overlap(*row) for row in connection.execute(query("tidy/record_overlaps")).fetchall()]
        continuations = connection.execute(query("tidy/record_continuations")).fetchall()
        overlaps += [Overlap(one, other, is_certain=is_certain) for one, other, is_certain in continuations]
    linked = pa.array([key for overlap in overlaps for key in (overlap.one, overlap.other)], pa.int32())
    with registered(connection, "linked", pa.table({"record_id": linked})):
        records = [DraftRecord(*row) for row in connection.execute(query("tidy/records_to_match")).fetchall()]
    ids = draft_ids(records, overlaps)
    rows = pa.table({"record_id": pa.array(ids, pa.int32()), "draft_id": pa.array(ids.values(), pa.string())})
    # An unloaded record keeps its row, so that its draft comes back under the same id.
    connection.execute("DELETE FROM record_drafts WHERE record_id IN (SELECT record_id FROM live_records)")
    connection.execute("DELETE FROM records WHERE file_id = 0")
    insert(connection, "record_drafts", rows)
