-- APN, ALSA and wheel rate over any cohort. With no arguments, every human drafter counts.
--     FROM card_stats_for(min_games := 100, min_win_rate := 0.6, since := '2024-10-01', for_set := 'DSK')
CREATE OR REPLACE MACRO card_stats_for(
    min_games := 0, min_win_rate := 0, since := NULL, until := NULL, last_days := NULL, enough_drafts := 0,
    for_set := NULL, from_settings := false
) AS TABLE
WITH members AS MATERIALIZED (
    FROM set_drafts_for(
        min_games := min_games, min_win_rate := min_win_rate, since := since, until := until,
        last_days := last_days, enough_drafts := enough_drafts, from_settings := from_settings
    )
    WHERE weight > 0 AND (for_set IS NULL OR set_code = upper(for_set))
),
-- A set has one shape and two weights, so the picks are first counted by small integers alone.
classes AS (
    SELECT DISTINCT
        set_key, is_skilled, set_code, weight, pod_size,
        ceil((pack_size - cards_left) / cards_per_pick) AS last_pick
    FROM members
),
member_rounds AS (
    SELECT draft_key, pack_number, set_key, is_skilled FROM whole_rounds JOIN members USING (draft_key)
),
taken AS MATERIALIZED (
    SELECT
        m.set_key, m.is_skilled, spelling_id, pick_number,
        count(*) FILTER (NOT is_auto_pick OR m.include_auto_picks) AS chosen,
        count(r.draft_key) AS in_whole_rounds
    FROM draft_picks
    JOIN (FROM members JOIN (SELECT set_key, include_auto_picks FROM set_settings) USING (set_key)) m USING (draft_key)
    LEFT JOIN whole_rounds r USING (draft_key, pack_number)
    GROUP BY ALL
),
offered AS (
    SELECT set_key, is_skilled, spelling_id, pick_number, count(*) AS copies
    FROM (
        SELECT set_key, is_skilled, pick_number, unnest(pack_spellings) AS spelling_id
        FROM draft_picks
        JOIN member_rounds USING (draft_key, pack_number)
        WHERE position = 1
    )
    GROUP BY ALL
),
sums AS (
    SELECT
        set_code,
        card,
        any_value(last_pick) AS last_pick,
        coalesce(sum(chosen), 0)::BIGINT AS times_picked,
        sum(weight * chosen) ** 2 / nullif(sum(weight * weight * chosen), 0) AS n,
        sum(weight * chosen * pick_number) / nullif(sum(weight * chosen), 0) AS apn,
        sum(weight * chosen * pick_number * pick_number) / nullif(sum(weight * chosen), 0) AS mean_square,
        coalesce(sum(copies) FILTER (pick_number <= pod_size), 0)::BIGINT AS times_seen,
        sum(weight * copies * least(pick_number, pod_size))
            / sum(weight * copies) FILTER (pick_number <= pod_size) AS alsa,
        sum(weight * (copies - coalesce(in_whole_rounds, 0))) FILTER (pick_number + pod_size <= last_pick) AS passed,
        coalesce(sum(weight * copies) FILTER (pick_number > pod_size), 0) AS wheeled
    FROM taken
    FULL JOIN offered USING (set_key, is_skilled, spelling_id, pick_number)
    JOIN classes USING (set_key, is_skilled)
    JOIN spelling_cards USING (spelling_id)
    GROUP BY set_code, card
),
-- Pick numbers vary least at the two ends of a pack.
spreads AS (
    SELECT *, mean_square - apn * apn AS variance, (apn - 0.5) * greatest(last_pick + 0.5 - apn, 0.5) AS room
    FROM sums
),
errors AS (
    SELECT *, pick_error(
        n, variance, room * sum(n * variance) OVER one_set / nullif(sum((n - 1) * room) OVER one_set, 0)
    ) AS apn_se
    FROM spreads
    WINDOW one_set AS (PARTITION BY set_code)
)
SELECT
    set_code, card, times_picked, apn, apn_se,
    in_pack(apn - t_975(n + 1) * apn_se, last_pick) AS apn_low,
    in_pack(apn + t_975(n + 1) * apn_se, last_pick) AS apn_high,
    times_seen, alsa,
    CASE WHEN passed > 0 THEN least(wheeled / passed, 1) END AS wheel_rate,
    coalesce(passed, 0) AS times_passed_early, last_pick::INTEGER AS last_pick
FROM errors
UNION ALL BY NAME
FROM require_columns(
    for_set, (min_games > 0 OR min_win_rate > 0) AND enough_drafts = 0,
    since IS NOT NULL OR until IS NOT NULL OR last_days IS NOT NULL
)
ORDER BY set_code, apn, card;
