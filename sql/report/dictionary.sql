-- Every column of the current database, with its comment and that of its table or view.
SELECT table_name, tables.comment AS about, column_name, data_type, columns.comment
FROM duckdb_columns() AS columns
JOIN (
    SELECT table_oid, comment FROM duckdb_tables()
    UNION ALL
    SELECT view_oid, comment FROM duckdb_views()
) AS tables USING (table_oid)
WHERE database_name = current_database() AND NOT internal
ORDER BY table_name, column_index;
