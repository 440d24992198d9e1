-- For each draft in `wanted`: a number for its file, its day, and whether it has never had a verdict.
SELECT
    dense_rank() OVER (ORDER BY sha256, member) AS file,
    epoch(drafted_at) / 86400 AS day,
    draft_id NOT IN (SELECT draft_id FROM standing_verdicts) AS is_new
FROM wanted
JOIN merged_drafts USING (draft_id)
JOIN (SELECT record_id, file_id, member FROM records) USING (record_id)
JOIN files USING (file_id)
ORDER BY row;
