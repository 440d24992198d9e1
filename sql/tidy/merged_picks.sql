-- The picks of drafts whose records differ. The leading record wins, and the others fill its gaps.
-- The last pick in an Arena log gives way to one that more picks follow, since it may not have reached the server.
CREATE OR REPLACE TABLE merged_picks AS
WITH logged AS (
    SELECT
        *,
        count(spelling_id) OVER (PARTITION BY record_id, pack_number, pick_number) AS cards_taken,
        source = 'arena' AND [pack_number, pick_number] = max([pack_number, pick_number]) FILTER (spelling_id IS NOT NULL)
            OVER (PARTITION BY record_id) AS is_unconfirmed,
        arg_min(pack_spellings, precedence) OVER one_pick AS best_pack,
        bool_or(is_auto_pick) OVER one_pick AS is_auto_anywhere
    FROM draft_records
    JOIN (SELECT record_id, source FROM records) USING (record_id)
    JOIN listed_picks USING (pick_list_id)
    WHERE is_merged
    WINDOW one_pick AS (PARTITION BY draft_key, pack_number, pick_number)
)
SELECT
    draft_key, pack_number, pick_number, position, spelling_id,
    best_pack AS pack_spellings,
    coalesce(if(source = 'table', is_auto_pick, NULL), is_auto_anywhere) AS is_auto_pick
FROM logged
WHERE spelling_id IS NOT NULL
QUALIFY rank() OVER (PARTITION BY draft_key, pack_number, pick_number ORDER BY cards_taken DESC, is_unconfirmed, precedence) = 1;
