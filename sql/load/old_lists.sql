-- The cubes whose current list was not read by the reader in $1, and that list's name.
SELECT set_code, (SELECT min(path) FROM file_paths WHERE sha256 = lists.sha256)
FROM (
    SELECT list_versions.cube_name AS set_code, arg_max(sha256, list_order) AS sha256, arg_max(readers, list_order) AS readers
    FROM list_versions
    JOIN live_files USING (sha256)
    SEMI JOIN list_entries USING (file_id)
    GROUP BY ALL
) lists
WHERE NOT list_contains(readers, $1)
ORDER BY set_code;
