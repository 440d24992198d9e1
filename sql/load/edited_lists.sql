-- The files in `seen` that lie where a cube's list was last given, and have other bytes.
SELECT seen.sha256, location, cube_name
FROM seen
JOIN (
    SELECT location, arg_max(sha256, list_order) AS sha256, arg_max(cube_name, list_order) AS cube_name
    FROM list_versions
    GROUP BY location
) given USING (location)
WHERE given.sha256 <> seen.sha256;
