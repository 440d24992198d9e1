-- The card table for the cohorts that the settings choose.
CREATE OR REPLACE TABLE cohort_card_stats AS
FROM card_stats_for(from_settings := true);
