-- Each card's APN among the cohort's drafters who were committed to a pair when they took it.
-- A pick counts from pack 3, or earlier if the commitment then held to the end of a complete draft.
-- It counts for the committed pair that casts most of the pool (the final pool, for an earlier pick).
CREATE OR REPLACE TABLE pair_stats AS
WITH turns AS NOT MATERIALIZED (
    SELECT
        draft_key, pack_number, pick_number, spelling_id, is_auto_pick, castable_in,
        pack_number >= least(rounds, 3) AS is_late
    FROM draft_picks
    JOIN cohort USING (draft_key)
    LEFT JOIN colored_spells USING (spelling_id)
    WHERE weight > 0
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
),
shared AS (
    SELECT *, count(*) OVER (PARTITION BY draft_key, turn, spelling_id) AS ties FROM best
),
sums AS (
    SELECT
        set_code, card, pair,
        count(*) AS times_picked,
        sum(weight / ties) ** 2 / sum((weight / ties) ** 2) AS n,
        weighted_avg(pick_number, weight / ties) AS apn,
        weighted_avg(pick_number ** 2, weight / ties) - apn ** 2 AS variance
    FROM shared
    JOIN cohort USING (draft_key)
    JOIN spelling_cards USING (spelling_id)
    WHERE NOT is_auto_pick OR (SELECT include_auto_picks FROM cohort_settings)
    GROUP BY set_code, card, pair
),
errors AS (
    SELECT sums.*, pick_error(n, variance, overall.apn_se ** 2 * overall.times_picked) AS apn_se
    FROM sums
    JOIN cohort_card_stats overall USING (set_code, card)
)
SELECT
    set_code, card, pair::VARCHAR AS pair, times_picked, apn, apn_se,
    apn - t_975(n + 1) * apn_se AS apn_low,
    apn + t_975(n + 1) * apn_se AS apn_high
FROM errors
ORDER BY ALL;
