"""docs/data-dictionary.md, from the comments in a release's database."""

import sys
import tomllib
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.settings import Settings
from pipeline.warehouse.database import SQL, Connection, open_release_database, open_warehouse
from pipeline.warehouse.release_database import write_release_database
from pipeline.warehouse.statistics import refresh_all

COLUMNS = """
SELECT table_name, tables.comment AS about, column_name, columns.comment
FROM duckdb_columns() AS columns
JOIN (
    SELECT table_oid, comment FROM duckdb_tables()
    UNION ALL
    SELECT view_oid, comment FROM duckdb_views()
) AS tables USING (table_oid)
WHERE database_name = current_database() AND NOT internal
ORDER BY table_name, column_index;
"""
PREFACE = """\
# Data dictionary

These are the tables and views of `data/processed/current/draftcal.duckdb`, and then their columns. A column means
the same in every table, unless a table's own is listed too. [Query the results](queries.md) shows them in use.

This page is generated. Change `sql/glossary.toml`, and run `python -m docs.data_dictionary > docs/data-dictionary.md`.
"""


def dictionary(release: Connection) -> str:
    """List the tables in the glossary's order, which has the analysts' first, and then each column once."""
    glossary = tomllib.loads((SQL / "glossary.toml").read_text(encoding="utf-8"))
    rows = release.sql(COLUMNS).fetchall()
    order = list(glossary["tables"])
    tables = []
    meanings = {}
    for (table, about), columns in groupby(
        sorted(rows, key=lambda row: order.index(row[0])), lambda row: row[:2]
    ):
        names = {name: comment for *_, name, comment in columns}
        tables.append(f"- **{table}**: {about}\n  `{' '.join(names)}`")
        for name, comment in names.items():
            is_own = f"{table}.{name}" in glossary["columns"]
            meanings.setdefault((name, comment), []).append(f"{table}.{name}" if is_own else name)
    lines = [
        f"- {', '.join(f'`{each}`' for each in dict.fromkeys(names))}: {comment}"
        for (_, comment), names in sorted(meanings.items())
    ]
    return "\n".join([PREFACE, "## Tables\n", *tables, "\n## Columns\n", *lines, ""])


def main() -> None:
    """An empty release has every table, so no home is needed."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "release.duckdb")
        with open_warehouse(Path(folder, "warehouse.duckdb")) as warehouse:
            refresh_all(warehouse, Settings())
            write_release_database(warehouse, path)
        with open_release_database(path) as release:
            sys.stdout.buffer.write(dictionary(release).encode())


if __name__ == "__main__":
    main()
