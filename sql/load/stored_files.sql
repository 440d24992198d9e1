-- Each name of each file, oldest first, and whether the file was ever seen at a location.
SELECT
    sha256, coalesce(path, '') AS path, is_unloaded,
    sha256 IN (SELECT sha256 FROM file_locations WHERE location = ?) AS was_there
FROM files
LEFT JOIN file_paths USING (sha256)
WHERE sha256 <> ''
ORDER BY load_order, path;
