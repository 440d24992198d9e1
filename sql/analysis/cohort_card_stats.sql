-- The card table for the cohort that the settings choose.
CREATE OR REPLACE TABLE cohort_card_stats AS
FROM card_stats_for(
    min_games := (SELECT s.min_games FROM cohort_settings s),
    min_win_rate := (SELECT s.min_win_rate FROM cohort_settings s),
    since := (SELECT s.since FROM cohort_settings s),
    until := (SELECT s.until FROM cohort_settings s),
    last_days := (SELECT s.last_days FROM cohort_settings s),
    enough_drafts := (SELECT s.enough_drafts FROM cohort_settings s)
);
