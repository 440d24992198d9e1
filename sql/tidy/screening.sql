-- A verdict stands while its draft is as it was judged, and a copy's while its original is there too.
CREATE OR REPLACE VIEW standing_verdicts AS
SELECT draft_id, set_code, reason, cause, judged_at, record_id
FROM verdicts
JOIN merged_drafts USING (draft_id, set_code, digest)
WHERE copy_of IS NULL OR copy_of IN (SELECT draft_id FROM merged_drafts);

CREATE OR REPLACE VIEW screened_drafts AS
SELECT
    draft_id, set_code, reason,
    min(concat_ws('/', path, nullif(member, ''))) AS path,
    count(id_pattern) > 0 AS is_kept
FROM standing_verdicts
JOIN (SELECT record_id, file_id, member FROM records) USING (record_id)
JOIN files USING (file_id)
LEFT JOIN file_paths USING (sha256)
LEFT JOIN keep_patterns
    ON draft_id ILIKE id_pattern ESCAPE '/'
    OR path ILIKE name_pattern ESCAPE '/'
    OR nullif(member, '') ILIKE name_pattern ESCAPE '/'
WHERE reason IS NOT NULL
GROUP BY ALL;
