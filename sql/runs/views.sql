-- The analysts' views that draw on calibrations.
CREATE VIEW rating_history AS
FROM run_ratings;

CREATE VIEW ratings AS
SELECT * EXCLUDE (run_id)
FROM run_ratings
SEMI JOIN live_runs USING (set_code, run_id);

-- The adjustment stretches differences where it moves a card towards the middle of the pack, and its error with them.
CREATE VIEW card_stats AS
WITH adjusted AS (
    SELECT *, in_pack(apn + rarity_adjustment, last_pick) AS apn_adjusted
    FROM cohort_card_stats
    LEFT JOIN (
        SELECT set_code, card, rarity_adjustment
        FROM run_ratings
        JOIN live_runs USING (set_code, run_id)
        WHERE pod_type = 'skilled'
    ) USING (set_code, card)
),
errors AS (
    SELECT
        *,
        (apn_adjusted - 0.5) * (last_pick + 0.5 - apn_adjusted) / ((apn - 0.5) * (last_pick + 0.5 - apn)) AS stretch,
        sqrt((stretch * apn_se) ** 2 + (0.1 * rarity_adjustment) ** 2) AS apn_adjusted_se
    FROM adjusted
)
SELECT
    set_code, card, times_picked, apn, apn_se, apn_adjusted, alsa, wheel_rate, times_seen, apn_low, apn_high,
    apn_adjusted_se,
    in_pack(apn_adjusted - t_975(times_picked + 1) * apn_adjusted_se, last_pick) AS apn_adjusted_low,
    in_pack(apn_adjusted + t_975(times_picked + 1) * apn_adjusted_se, last_pick) AS apn_adjusted_high,
    times_passed_early
FROM errors;

CREATE VIEW pair_values AS
WITH joined AS (
    SELECT *
    FROM pair_stats
    FULL JOIN (FROM run_pair_values JOIN live_runs USING (set_code, run_id)) USING (set_code, card, pair)
    LEFT JOIN castability USING (set_code, card, pair)
)
SELECT
    set_code, card, pair, coalesce(times_picked, 0) AS times_picked, apn, value, apn_se, apn_low, apn_high,
    is_castable, value_se, pick_score,
    CASE WHEN is_castable THEN
        value - (sum(value) OVER castable - value) / nullif(count(value) OVER castable - 1, 0)
    END AS gain
FROM joined
WINDOW castable AS (PARTITION BY set_code, card, is_castable);
