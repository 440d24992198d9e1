-- The files in `seen` that were loaded before and now count as the newest again, oldest first.
-- Either one is back where other bytes were last seen, or it is offered afresh while a newer file that
-- speaks of the same drafts or cards is not.
WITH known AS MATERIALIZED (
    SELECT seen.*, file_id, load_order, latest.sha256 <> seen.sha256 AS is_restored
    FROM seen
    JOIN files USING (sha256)
    LEFT JOIN (FROM file_locations WHERE is_latest) latest USING (location)
    WHERE NOT is_unloaded AND seen.sha256 <> '' AND (is_named OR is_new_name OR is_restored IS NOT FALSE)
),
subjects AS NOT MATERIALIZED (
    SELECT file_id, 'draft ' || source_id AS subject FROM records WHERE source <> 'arena'
    UNION ALL
    SELECT file_id, 'game ' || source_id FROM logged_games
    UNION ALL
    SELECT file_id, 'match ' || match_id FROM account_matches
    UNION ALL
    SELECT file_id, source || name FROM printings WHERE source NOT IN ('log', 'custom')
),
overruled AS (
    SELECT own.file_id
    FROM (SELECT DISTINCT * FROM known JOIN subjects USING (file_id)) own
    JOIN subjects other USING (subject)
    JOIN (FROM files ANTI JOIN seen USING (sha256) WHERE NOT is_unloaded) newer ON newer.file_id = other.file_id
    WHERE newer.load_order > own.load_order
        AND (is_named OR is_new_name OR (newer.sha256, own.path) IN (SELECT sha256, path FROM file_paths))
)
SELECT DISTINCT sha256, load_order FROM known WHERE is_restored OR file_id IN (FROM overruled) ORDER BY load_order;
