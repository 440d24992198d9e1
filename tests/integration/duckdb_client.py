"""Runs queries in whichever DuckDB is first on the path. It imports nothing of draftcal's.

It reads a JSON list of queries, and prints the version and a summary of each answer.
"""

import hashlib
import json
import sys

import duckdb


def summary(values):
    """Give the sum of a column of floats, whose last digits may differ, or else a hash of its values."""
    if any(isinstance(value, float) for value in values):
        return float(sum(value for value in values if value is not None and value == value))
    texts = sorted(str(sorted(value, key=str) if isinstance(value, list) else value) for value in values)
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def answer(query):
    try:
        with duckdb.connect() if query.startswith("ATTACH") else duckdb.connect(sys.argv[1], True) as release:
            rows = release.execute(query).fetchall()
            names = [column[0] for column in release.description]
    except duckdb.Error as error:
        return {"error": str(error)}
    return {"rows": len(rows)} | {
        f"column {name}": summary([row[n] for row in rows]) for n, name in enumerate(names)
    }


if __name__ == "__main__":
    json.dump([duckdb.__version__, {query: answer(query) for query in json.load(sys.stdin)}], sys.stdout)
