-- One row for each file seen, or for each file inside an archive.
CREATE OR REPLACE VIEW source_files AS
SELECT
    concat_ws('/', path, nullif(member, '')) AS path,
    nullif(sha256, '') AS sha256,
    format,
    CASE WHEN is_unloaded THEN 'unloaded' ELSE status END AS status,
    message, drafts, picks, rows_set_aside
FROM file_paths
JOIN files USING (sha256)
JOIN documents USING (file_id)
ORDER BY ALL;
