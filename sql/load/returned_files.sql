-- The files in `seen` that were loaded before and now count as the newest again, oldest first.
-- Either one is back where other bytes were last seen, or it is offered afresh while a newer file that
-- speaks of the same drafts or cards is not.
WITH known AS (
    SELECT
        seen.*, file_id, load_order,
        latest.sha256 <> seen.sha256 AS is_restored, latest.sha256 IS NULL AS is_new_location
    FROM seen
    JOIN files USING (sha256)
    LEFT JOIN (FROM file_locations WHERE is_latest) latest USING (location)
    WHERE NOT is_unloaded AND seen.sha256 <> ''
),
offers AS MATERIALIZED (
    SELECT DISTINCT known.file_id, newer.file_id AS rival_id
    FROM (FROM known WHERE is_named OR is_new_name OR is_new_location) known
    JOIN (FROM files ANTI JOIN seen USING (sha256) WHERE NOT is_unloaded) newer ON newer.load_order > known.load_order
    WHERE is_named OR is_new_name OR (newer.sha256, known.path) IN (SELECT sha256, path FROM file_paths)
),
subjects AS MATERIALIZED (
    SELECT DISTINCT * FROM (
        SELECT file_id, 'draft ' || source_id AS subject FROM records WHERE source <> 'arena'
        UNION ALL
        SELECT file_id, 'game ' || source_id FROM logged_games
        UNION ALL
        SELECT file_id, source || name FROM printings WHERE source <> 'log'
    )
    WHERE file_id IN (SELECT unnest([file_id, rival_id]) FROM offers)
)
SELECT DISTINCT sha256, load_order
FROM known
WHERE is_restored OR file_id IN (
    SELECT offers.file_id
    FROM offers
    JOIN subjects own USING (file_id)
    JOIN subjects rival ON rival.file_id = rival_id AND rival.subject = own.subject
)
ORDER BY load_order;
