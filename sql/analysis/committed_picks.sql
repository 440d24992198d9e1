-- The picks that the drafters in `stale_drafts` made while committed to a pair.
-- A pick counts from pack 3, or earlier if the commitment then held to the end of a complete draft.
-- A draft has rows for each `commitment` of the cohorts that it is in.
-- A pick counts for the committed pair that casts most of the pool (the final pool, for an earlier pick).
WITH turns AS NOT MATERIALIZED (
    SELECT
        draft_key, set_key, pick_number, spelling_id, is_auto_pick,
        pack_number::INTEGER * 1000 + pick_number AS turn,
        pack_number >= least(rounds, 3) AS is_late
    FROM draft_picks
    SEMI JOIN stale_drafts USING (draft_key)
    JOIN (SELECT draft_key, set_key, rounds FROM merged_drafts) USING (draft_key)
),
castable_in AS (
    SELECT set_key, spelling_id, unnest(castable_in) AS pair FROM set_spells
),
totals AS (
    SELECT draft_key, count(*) AS colored, count(*) FILTER (NOT is_late) AS colored_early
    FROM turns
    SEMI JOIN set_spells USING (set_key, spelling_id)
    GROUP BY draft_key
),
-- Most pairs are out of reach whatever is taken late, and need no running count.
candidates AS MATERIALIZED (
    SELECT
        draft_key, commitment, pair, castable AS final_castable,
        is_complete AND castable >= commitment * colored - 1e-9 AS ends_committed
    FROM (
        SELECT draft_key, pair, count(*) AS castable, count(*) FILTER (NOT is_late) AS castable_early
        FROM turns
        JOIN castable_in USING (set_key, spelling_id)
        GROUP BY draft_key, pair
    )
    JOIN totals USING (draft_key)
    JOIN (SELECT draft_key, is_complete FROM drafts) USING (draft_key)
    JOIN (SELECT DISTINCT draft_key, commitment FROM set_drafts JOIN set_settings USING (set_key) WHERE weight > 0) USING (draft_key)
    WHERE castable >= commitment * (castable + colored_early - castable_early) - 1e-9
),
running AS MATERIALIZED (
    SELECT
        turns.*, commitment, pair, ends_committed, final_castable,
        count(set_spells.spelling_id) OVER pool AS colored,
        count(castable_in.spelling_id) OVER pool AS castable,
        colored > 0 AND castable >= commitment * colored - 1e-9 AS is_committed
    FROM turns
    JOIN candidates USING (draft_key)
    LEFT JOIN set_spells USING (set_key, spelling_id)
    LEFT JOIN castable_in USING (set_key, spelling_id, pair)
    WINDOW pool AS (PARTITION BY draft_key, commitment, pair ORDER BY turn GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),
committed AS MATERIALIZED (
    SELECT *, if(is_late, castable, final_castable) AS support
    FROM running
    JOIN (SELECT draft_key, commitment, pair, max(turn) AS last_uncommitted FROM running WHERE NOT is_committed GROUP BY ALL)
        USING (draft_key, commitment, pair)
    WHERE is_committed AND (is_late OR (ends_committed AND turn > last_uncommitted))
)
SELECT
    draft_key, commitment, pair, pick_number, spelling_id, is_auto_pick,
    count(*) OVER (PARTITION BY draft_key, commitment, turn, spelling_id) AS ties
FROM committed
SEMI JOIN (SELECT draft_key, commitment, turn, max(support) AS support FROM committed GROUP BY ALL)
    USING (draft_key, commitment, turn, support);
