"""docs/data-dictionary.md, from the comments in a release's database."""

import sys
import tomllib
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.settings import Settings
from pipeline.warehouse.database import SQL, Connection, open_release_database, open_warehouse
from pipeline.warehouse.release_database import write_release_database

COLUMNS = """
SELECT table_name, tables.comment AS about, column_name, data_type, columns.comment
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

The tables and views of `data/processed/current/draftcal.duckdb`. Cards are given by name, and packs and picks
count from 1. [Worked queries](queries.md) shows them in use, and [The warehouse](warehouse.md) defines the statistics
and the `card_stats_for` macro. [The report](report.md#checks) explains each name in `checks`.

This page is generated from the database's comments. Change them in `sql/glossary.toml`, and then run:

```sh
python -m docs.data_dictionary > docs/data-dictionary.md
```
"""


def dictionary(release: Connection) -> str:
    """The tables come in the glossary's order, which has the analysts' first."""
    order = list(tomllib.loads((SQL / "glossary.toml").read_text(encoding="utf-8"))["tables"])
    columns = release.sql(COLUMNS).to_arrow_table().to_pylist()
    columns.sort(key=lambda row: order.index(row["table_name"]) if row["about"] else len(order))
    index, sections = ["| Table | Holds |", "|---|---|"], []
    for (table, about), rows in groupby(columns, lambda row: (row["table_name"], row["about"])):
        index.append(f"| [`{table}`](#{table}) | {about} |")
        sections += ["", f"## {table}", "", about, "", "| Column | Type | Meaning |", "|---|---|---|"]
        sections += [
            f"| `{row['column_name']}` | {row['data_type'].lower()} | {row['comment']} |" for row in rows
        ]
    return "\n".join([PREFACE, *index, *sections, ""])


def main() -> None:
    """An empty release has every table, so no home is needed."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "release.duckdb")
        with open_warehouse(Path(folder, "warehouse.duckdb")) as warehouse:
            write_release_database(warehouse, Settings(), path)
        with open_release_database(path) as release:
            sys.stdout.buffer.write(dictionary(release).encode())


if __name__ == "__main__":
    main()
