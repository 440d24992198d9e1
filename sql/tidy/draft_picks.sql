-- Every draft's picks, once.
CREATE OR REPLACE VIEW draft_picks AS
SELECT
    draft_key, pack_number, pick_number, position, spelling_id, pack_spellings,
    is_auto_pick IS TRUE AS is_auto_pick
FROM listed_picks
JOIN draft_records USING (pick_list_id)
WHERE precedence = 1 AND NOT is_merged AND spelling_id IS NOT NULL
UNION ALL
SELECT draft_key, pack_number, pick_number, position, spelling_id, pack_spellings, is_auto_pick IS TRUE
FROM merged_picks;
