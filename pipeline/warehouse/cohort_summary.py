"""What a set's cohort is made of, and why its other drafts are left out."""

from dataclasses import dataclass

from pipeline.warehouse.database import Connection, query

THIN_BELOW = 1000  # drafts

_SOURCES = {"mtgo": "MTGO", "table": "a pick table"}
_REASONS = {
    "screening": "screened out",
    "bots": "against bots (see include_bot_drafts)",
    "rank": "of another rank",
    "event type": "of another event type",
    "source": "from another source",
    "date": "outside the dates, or undated",
    "skill": "by drafters of lower or unknown skill",
}


@dataclass(frozen=True)
class CohortSummary:
    """Counts of drafts. `skilled` and `other` are those of the set's own shape."""

    skilled: int = 0
    other: int = 0
    other_weight: float = 0.0
    other_shapes: int = 0
    sources: tuple[str, ...] = ()
    left_out: tuple[tuple[str, int], ...] = ()  # by reason

    @property
    def is_thin(self) -> bool:
        return self.skilled + self.other * self.other_weight < THIN_BELOW

    @property
    def description(self) -> str:
        reasons = "; ".join(f"{count:,} {_REASONS[reason]}" for reason, count in self.left_out)
        return f"{self._members}." + (f" Left out: {reasons}." if reasons else "")

    @property
    def _members(self) -> str:
        if not self.skilled + self.other + self.other_shapes:
            return "No drafts pass the cohort's filters" if self.left_out else "The set has no logged drafts"
        sources = " and ".join(_SOURCES.get(source, source.title()) for source in self.sources)
        text = f"{_drafts(self.skilled)} by skilled drafters" if self.skilled else ""
        if self.other:
            others = f"{_drafts(self.other)} by drafters of lower or unknown skill"
            text += f" and {others} (weight {self.other_weight:.3g})" if text else f"{others}, all counted"
        if self.other_shapes:
            others = f"{_drafts(self.other_shapes)} of another shape, for the fit but not for pick numbers"
            text += f", and {others}" if text else others
        text += f", in the format of {sources}"  # no claim of origin: the demo writes such files too
        if self.is_thin:
            text += f"; this is thin, as ratings need about {THIN_BELOW:,} drafts to settle"
        return text


def read_summary(connection: Connection, set_code: str) -> CohortSummary:
    """Count a set's drafts, as of the last `select_cohort`."""
    sql = "SELECT skilled_drafts, other_drafts, other_weight, counted_drafts, sources FROM sets WHERE set_code = ?"
    rows = connection.execute(sql, [set_code]).fetchall()
    if not rows:
        return CohortSummary()
    ((skilled, other, other_weight, counted, sources),) = rows
    left_out = connection.execute(query("cohort/left_out"), {"set_code": set_code}).fetchall()
    listed = tuple(sources.split(", ")) if sources else ()
    return CohortSummary(skilled, other, other_weight, counted - skilled - other, listed, tuple(left_out))


def skill_in_words(connection: Connection) -> tuple[str, ...]:
    """Say, for each set with drafts from a pick table, how many pass the skill rule and what the others weigh."""
    rows = connection.execute(query("cohort/table_skill")).fetchall()
    lines = []
    for set_code, min_games, min_win_rate, skilled, others, unknown, other_weight, left_out in rows:
        rule = f"at least {min_games:,} matches and {100 * min_win_rate:g}% won"
        line = f"{set_code}: Drafts that pass the skill rule ({rule}): {skilled:,}."
        if others:
            line += f" Others: {others:,}, at weight {other_weight:.3g}"
            line += f"; {unknown:,} of those with no known match." if unknown else "."
        if skilled and other_weight:
            line += " `enough_drafts = 0` under [cohort] leaves the others out."
        if left_out:
            line += f" Left out by a filter or the screening: {left_out:,}; the table set_drafts says why."
        lines.append(line)
    return tuple(lines)


def _drafts(count: int) -> str:
    return "1 draft" if count == 1 else f"{count:,} drafts"
