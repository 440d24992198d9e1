-- What each [sets.CODE] table of draftcal.toml states of the set's drafts, cohort and shape. The rest is null.
CREATE OR REPLACE TABLE stated_settings AS
SELECT
    NULL::VARCHAR AS set_code, NULL::VARCHAR AS drafts_from, *,
    NULL::INTEGER AS pack_size, NULL::INTEGER AS pod_size, NULL::INTEGER AS rounds, NULL::INTEGER AS cards_per_pick
FROM cohort_settings
LIMIT 0;
