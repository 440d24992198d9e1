-- Each draft's records, the most complete first. Of equals, one with an id leads, then one that is
-- not a text export, and then the newest.
-- A record is left out if a newer one corrects it: that has one of its turns, and is either 17Lands' too
-- or a version of the same log.
-- Pick tables only fill the gaps of other sources, and the newest table leads. A record that a newer table
-- repeats, with no fact missing, is left out.
CREATE OR REPLACE TABLE draft_records AS
WITH named AS MATERIALIZED (
    SELECT
        record_id, pick_list_id, source, source_id, load_order, locations,
        coalesce(record_drafts.draft_id, source_id) AS draft,
        min(record_id) OVER (PARTITION BY draft) AS draft_key
    FROM live_records
    LEFT JOIN record_drafts USING (record_id)
    QUALIFY NOT is_bulk OR load_order = max(load_order) OVER (
        PARTITION BY draft, source, pick_list_id,
        if(source = 'table', [account IS NULL, drafted_at IS NULL, pod_size IS NULL, event_type IS NULL, is_against_bots IS NULL], NULL)
    )
),
versions AS MATERIALIZED (
    SELECT older.record_id, older.pick_list_id AS one, newer.pick_list_id AS other
    FROM named older
    JOIN named newer USING (draft_key, source)
    WHERE older.load_order < newer.load_order AND (source = '17lands' OR list_has_any(older.locations, newer.locations))
),
turns AS MATERIALIZED (
    SELECT pick_list_id, [pack_number, pick_number, (pack_spellings IS NULL)::SMALLINT] AS turn
    FROM listed_picks
    WHERE spelling_id IS NOT NULL AND pick_list_id IN (SELECT unnest([one, other]) FROM versions)
),
corrected AS (
    SELECT record_id
    FROM versions
    JOIN turns a ON a.pick_list_id = one
    JOIN turns b ON b.pick_list_id = other AND b.turn = a.turn
)
SELECT
    draft_key,
    draft AS draft_id,
    record_id,
    pick_list_id,
    row_number() OVER (
        one_draft ORDER BY if(source = 'table', load_order, NULL) DESC NULLS FIRST,
        picks DESC, packs_seen DESC, source_id IS NULL, source = 'mtgo', load_order DESC, record_id DESC
    ) AS precedence,
    min(pick_list_id) OVER one_draft < max(pick_list_id) OVER one_draft AS is_merged
FROM named
JOIN pick_lists USING (pick_list_id)
ANTI JOIN corrected USING (record_id)
WINDOW one_draft AS (PARTITION BY draft_key)
QUALIFY max(picks) OVER one_draft > 0;

-- The records dated before their source existed, or over two days after they were loaded.
CREATE OR REPLACE VIEW impossible_dates AS
SELECT record_id, sha256, member, drafted_at
FROM records
JOIN files USING (file_id)
SEMI JOIN draft_records USING (record_id)
WHERE drafted_at > loaded_at + INTERVAL 2 DAYS
    OR year(drafted_at) < CASE WHEN source IN ('17lands', 'arena') THEN 2017 WHEN source = 'mtgo' THEN 2002 ELSE 1993 END;
