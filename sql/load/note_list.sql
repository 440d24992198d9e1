-- Makes a file the newest list of a cube, unless it is that already.
INSERT INTO list_versions
SELECT $cube_name, $sha256, $location, coalesce(max(list_order), 0) + 1
FROM list_versions
HAVING arg_max([sha256, location], list_order) FILTER (cube_name = $cube_name) IS DISTINCT FROM [$sha256, $location];
