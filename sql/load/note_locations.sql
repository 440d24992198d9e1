-- Records which bytes lie at each location in `seen`.
UPDATE file_locations SET is_latest = file_locations.sha256 = seen.sha256
FROM seen
WHERE file_locations.location = seen.location AND is_latest <> (file_locations.sha256 = seen.sha256);

INSERT INTO file_locations
SELECT location, sha256, true FROM seen ANTI JOIN file_locations USING (location, sha256);
