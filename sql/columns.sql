-- The current database's tables and views, with their columns.
SELECT table_name, table_type = 'VIEW' AS is_view, list(column_name ORDER BY ordinal_position) AS columns
FROM information_schema.tables
JOIN information_schema.columns USING (table_catalog, table_schema, table_name)
WHERE table_catalog = current_database()
GROUP BY ALL;
