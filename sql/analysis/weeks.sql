-- The cohort's APN over time. Undated drafts are left out.
-- The sums are a table, so that the views below, and the reports that read them, never go through the picks.
CREATE TABLE daily_pick_sums AS
WITH members AS MATERIALIZED (
    SELECT draft_key, set_key, weight, include_auto_picks, drafted_at::DATE AS day
    FROM set_drafts
    JOIN set_settings USING (set_key)
    JOIN (SELECT draft_key, drafted_at FROM drafts) USING (draft_key)
    WHERE weight > 0 AND drafted_at IS NOT NULL
),
-- The picks are first counted by numbers alone, which is quicker than by names.
counts AS (
    SELECT
        set_key, weight, day, spelling_id,
        count(*) AS picks, sum(pick_number) AS numbers, sum(pick_number::INTEGER * pick_number) AS squares
    FROM draft_picks
    JOIN members USING (draft_key)
    WHERE NOT is_auto_pick OR include_auto_picks
    GROUP BY ALL
)
SELECT
    set_code, card, day, sum(picks)::BIGINT AS times_picked,
    sum(weight * picks) AS weights, sum(weight * weight * picks) AS squared_weights,
    sum(weight * numbers) AS pick_numbers, sum(weight * squares) AS squared_pick_numbers
FROM counts
JOIN set_settings USING (set_key)
JOIN spelling_cards USING (spelling_id)
GROUP BY ALL
ORDER BY ALL;

-- Weeks are counted back from each set's newest draft, so that the latest is a whole one.
CREATE VIEW weekly_card_stats AS
WITH weeks AS (
    SELECT *, (max(day) OVER (PARTITION BY set_code) - day) // 7 AS weeks_ago FROM daily_pick_sums
),
sums AS (
    SELECT
        set_code, card, weeks_ago,
        sum(times_picked)::BIGINT AS times_picked,
        sum(weights) ** 2 / sum(squared_weights) AS n,
        sum(pick_numbers) / sum(weights) AS apn,
        sum(squared_pick_numbers) / sum(weights) AS mean_square
    FROM weeks
    GROUP BY ALL
)
SELECT
    set_code, card, last_day - (7 * weeks_ago + 6)::INTEGER AS week_start, weeks_ago, sums.times_picked, sums.apn,
    pick_error(n, mean_square - sums.apn * sums.apn, season.apn_se ** 2 * season.times_picked) AS apn_se
FROM sums
JOIN (SELECT set_code, max(day) AS last_day FROM daily_pick_sums GROUP BY set_code) USING (set_code)
JOIN cohort_card_stats season USING (set_code, card)
ORDER BY set_code, card, week_start;

-- A set has some hundreds of cards, so a limit under 3.5 standard errors would name a few by chance.
CREATE VIEW moving_cards AS
WITH weeks AS MATERIALIZED (FROM weekly_card_stats WHERE weeks_ago < 2),
changes AS (
    SELECT
        set_code, card, latest.times_picked, latest.apn, earlier.apn AS earlier_apn,
        latest.apn - earlier.apn AS apn_change,
        sqrt(latest.apn_se ** 2 + earlier.apn_se ** 2) AS apn_change_se
    FROM (FROM weeks WHERE weeks_ago = 0) latest
    JOIN (FROM weeks WHERE weeks_ago = 1) earlier USING (set_code, card)
    WHERE least(latest.times_picked, earlier.times_picked) >= 10
)
FROM changes
WHERE abs(apn_change) > 3.5 * apn_change_se
ORDER BY set_code, abs(apn_change) DESC, card;
