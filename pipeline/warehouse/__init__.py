"""DuckDB: migrations, loading and queries."""
