-- Each draft's records, the most complete first. Of equals, one with an id leads, then one that is
-- not a text export, and then the newest.
CREATE OR REPLACE TABLE draft_records AS
WITH named AS (
    SELECT *, coalesce(record_drafts.draft_id, source_id) AS draft
    FROM records
    JOIN pick_lists USING (pick_list_id)
    LEFT JOIN record_drafts USING (record_id)
)
SELECT
    min(record_id) OVER one_draft AS draft_key,
    draft AS draft_id,
    record_id,
    pick_list_id,
    row_number() OVER (
        one_draft ORDER BY picks DESC, packs_seen DESC, source_id IS NULL, source = 'mtgo', file_id DESC, record_id DESC
    ) AS precedence,
    min(pick_list_id) OVER one_draft < max(pick_list_id) OVER one_draft AS is_merged
FROM named
WINDOW one_draft AS (PARTITION BY draft)
QUALIFY max(picks) OVER one_draft > 0;
