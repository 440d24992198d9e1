-- The drafts that pass the filters, each once, with its weights in the cohort of the set that it is of.
CREATE OR REPLACE MACRO cohort_for(
    min_games := 0, min_win_rate := 0, since := NULL, until := NULL, last_days := NULL, enough_drafts := 0
) AS TABLE
SELECT * EXCLUDE (left_out_for)
FROM set_drafts_for(
    min_games := min_games, min_win_rate := min_win_rate, since := since, until := until,
    last_days := last_days, enough_drafts := enough_drafts
)
WHERE coalesce(left_out_for, 'skill') = 'skill' AND set_code IN (SELECT set_code FROM set_settings WHERE drafts_from IS NULL);
