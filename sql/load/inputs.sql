-- A hash of everything that was loaded.
SELECT sum(hash(line))
FROM (
    SELECT concat_ws(' ', sha256, readers, cube_name, load_order, is_unloaded) AS line FROM files
    UNION ALL
    SELECT concat_ws(' ', sha256, path) FROM file_paths
    UNION ALL
    SELECT string_agg(cube_name || sha256 ORDER BY list_order) FROM list_versions GROUP BY cube_name
    UNION ALL
    SELECT string_agg(sha256 ORDER BY sha256) FROM file_locations GROUP BY location HAVING count(*) > 1
);
