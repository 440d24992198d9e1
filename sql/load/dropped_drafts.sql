-- For the 17Lands files with these hashes: each earlier version with drafts that no later file has.
WITH versions AS MATERIALIZED (
    SELECT DISTINCT newer.sha256 AS newer, older.sha256 AS older, file_id
    FROM file_locations newer
    JOIN file_locations older ON older.location = newer.location AND newer.is_latest AND NOT older.is_latest
    JOIN live_files ON live_files.sha256 = older.sha256
    WHERE newer.sha256 IN (SELECT unnest(?::VARCHAR[]))
)
SELECT (SELECT min(path) FROM file_paths WHERE sha256 = newer), count(*), older
FROM versions
JOIN records USING (file_id)
SEMI JOIN draft_records USING (record_id)
WHERE source = '17lands'
GROUP BY newer, older
ORDER BY ALL;
