-- The picks that the drafters in `stale_drafts` made while committed to a pair.
-- A pick counts from pack 3, or earlier if the commitment then held to the end of a complete draft.
-- It counts for the committed pair that casts most of the pool (the final pool, for an earlier pick).
WITH turns AS NOT MATERIALIZED (
    SELECT
        draft_key, pack_number, pick_number, spelling_id, is_auto_pick, castable_in,
        pack_number >= least(rounds, 3) AS is_late
    FROM draft_picks
    SEMI JOIN stale_drafts USING (draft_key)
    JOIN shapes USING (draft_key)
    LEFT JOIN colored_spells USING (spelling_id)
),
totals AS (
    SELECT draft_key, count(*) AS colored, count(*) FILTER (NOT is_late) AS colored_early
    FROM turns
    WHERE len(castable_in) IS NOT NULL
    GROUP BY draft_key
),
-- Most pairs are out of reach whatever is taken late, and need no running count.
candidates AS (
    SELECT draft_key, pair, castable AS final_castable, is_complete AND castable >= commitment * colored - 1e-9 AS ends_committed
    FROM (
        SELECT draft_key, pair, count(*) AS castable, count(*) FILTER (NOT is_late) AS castable_early
        FROM turns
        JOIN (SELECT spelling_id, unnest(castable_in) AS pair FROM colored_spells) USING (spelling_id)
        GROUP BY draft_key, pair
    )
    JOIN totals USING (draft_key)
    JOIN (SELECT draft_key, is_complete FROM drafts) USING (draft_key)
    CROSS JOIN cohort_settings
    WHERE castable >= commitment * (castable + colored_early - castable_early) - 1e-9
),
running AS (
    SELECT
        * EXCLUDE (is_colored, is_castable),
        count(*) FILTER (is_colored) OVER pool AS colored,
        count(*) FILTER (is_castable) OVER pool AS castable
    FROM (
        SELECT
            * EXCLUDE (castable_in, pack_number),
            pack_number::INTEGER * 1000 + pick_number AS turn,
            castable_in IS NOT NULL AS is_colored,
            list_contains(castable_in, pair) AS is_castable
        FROM turns
        JOIN candidates USING (draft_key)
    )
    WINDOW pool AS (PARTITION BY draft_key, pair ORDER BY turn RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),
committed AS (
    SELECT
        draft_key, pair, turn, pick_number, spelling_id, is_auto_pick,
        if(is_late, castable, final_castable) AS support
    FROM (
        SELECT *, colored > 0 AND castable >= (SELECT commitment FROM cohort_settings) * colored - 1e-9 AS is_committed
        FROM running
    )
    QUALIFY is_committed AND (
        is_late OR (ends_committed AND turn > max(turn) FILTER (NOT is_committed) OVER (PARTITION BY draft_key, pair))
    )
),
best AS (
    FROM committed QUALIFY support = max(support) OVER (PARTITION BY draft_key, turn)
)
SELECT
    draft_key, pair, pick_number, spelling_id, is_auto_pick,
    count(*) OVER (PARTITION BY draft_key, turn, spelling_id) AS ties
FROM best;
