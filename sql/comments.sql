-- The current database's tables, views and columns, with their comments.
SELECT * EXCLUDE (database_name)
FROM (
    SELECT database_name, 'TABLE' AS kind, table_name, NULL AS column_name, comment FROM duckdb_tables()
    UNION ALL
    SELECT database_name, 'VIEW', view_name, NULL, comment FROM duckdb_views()
    UNION ALL
    SELECT database_name, 'COLUMN', table_name, column_name, comment FROM duckdb_columns()
)
WHERE database_name = current_database();
