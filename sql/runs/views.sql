-- The analysts' views that draw on calibrations.
CREATE VIEW rating_history AS
FROM run_ratings;

CREATE VIEW ratings AS
SELECT * EXCLUDE (run_id)
FROM run_ratings
SEMI JOIN live_runs USING (set_code, run_id);

CREATE VIEW card_stats AS
SELECT
    set_code, card, times_picked, apn, apn_se,
    CASE WHEN apn + rarity_adjustment < 1 THEN 1 ELSE apn + rarity_adjustment END AS apn_adjusted,
    alsa, wheel_rate, times_seen, apn_low, apn_high
FROM cohort_card_stats
LEFT JOIN (
    SELECT set_code, card, rarity_adjustment
    FROM run_ratings
    JOIN live_runs USING (set_code, run_id)
    WHERE pod_type = 'skilled'
) USING (set_code, card);

CREATE VIEW pair_values AS
SELECT set_code, card, pair, coalesce(times_picked, 0) AS times_picked, apn, value, apn_se, apn_low, apn_high
FROM pair_stats
FULL JOIN (FROM run_pair_values JOIN live_runs USING (set_code, run_id)) USING (set_code, card, pair);
