-- A hash of everything that was loaded.
SELECT md5(coalesce(string_agg(line, chr(10) ORDER BY line), ''))
FROM (
    SELECT concat_ws(' ', sha256, readers, cube_name) AS line FROM files
    UNION ALL
    SELECT concat_ws(' ', sha256, path) FROM file_paths
);
