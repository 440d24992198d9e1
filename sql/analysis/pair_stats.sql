-- Each card's APN among the cohort's drafters who were committed to a pair when they took it.
CREATE OR REPLACE TABLE pair_stats AS
WITH sums AS (
    SELECT
        set_code, card, pair,
        count(*) AS times_picked,
        sum(weight / ties) ** 2 / sum((weight / ties) ** 2) AS n,
        weighted_avg(pick_number, weight / ties) AS apn,
        weighted_avg(pick_number ** 2, weight / ties) - apn ** 2 AS variance
    FROM committed_picks
    JOIN (FROM set_drafts JOIN set_settings USING (set_code) WHERE weight > 0) USING (draft_key, commitment)
    JOIN spelling_cards USING (spelling_id)
    WHERE NOT is_auto_pick OR include_auto_picks
    GROUP BY set_code, card, pair
),
errors AS (
    SELECT sums.*, last_pick, pick_error(n, variance, overall.apn_se ** 2 * overall.times_picked) AS apn_se
    FROM sums
    JOIN cohort_card_stats overall USING (set_code, card)
)
SELECT
    set_code, card, pair::VARCHAR AS pair, times_picked, apn, apn_se,
    in_pack(apn - t_975(n + 1) * apn_se, last_pick) AS apn_low,
    in_pack(apn + t_975(n + 1) * apn_se, last_pick) AS apn_high
FROM errors
ORDER BY ALL;
