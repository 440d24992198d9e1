-- A verdict stands while its draft has the content that was judged, and a copy's while its original is there.
CREATE OR REPLACE TABLE draft_contents AS
SELECT
    draft_key, draft_id, set_code,
    hash(set_code, bit_xor(DISTINCT digest)) AS content,
    arg_min(record_id, precedence) AS record_id
FROM draft_records
JOIN pick_lists USING (pick_list_id)
JOIN coded USING (draft_key)
GROUP BY draft_key, draft_id, set_code;

CREATE OR REPLACE VIEW standing_verdicts AS
SELECT draft_id, set_code, reason, record_id
FROM verdicts
JOIN draft_contents USING (draft_id, content)
WHERE copy_of IS NULL OR copy_of IN (SELECT draft_id FROM draft_contents);

CREATE OR REPLACE VIEW screened_drafts AS
SELECT
    draft_id, set_code, reason,
    min(concat_ws('/', path, nullif(member, ''))) AS path,
    count(entry) > 0 AS is_kept
FROM standing_verdicts
JOIN (SELECT record_id, file_id, member FROM records) USING (record_id)
JOIN files USING (file_id)
LEFT JOIN file_paths USING (sha256)
LEFT JOIN keep_patterns
    ON regexp_full_match(draft_id, id_pattern, 'is')
    OR regexp_full_match(path, name_pattern, 'is')
    OR regexp_full_match(member, name_pattern, 'is')
WHERE reason IS NOT NULL
GROUP BY ALL;
