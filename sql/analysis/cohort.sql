-- The cohorts that the settings choose. `cohort` has no second calibrations, so a join to it repeats no draft.
CREATE OR REPLACE TABLE set_drafts AS
FROM set_drafts_for(from_settings := true)
ORDER BY set_key, draft_key;

CREATE OR REPLACE TABLE cohort AS
SELECT * EXCLUDE (left_out_for)
FROM set_drafts
WHERE coalesce(left_out_for, 'skill') = 'skill' AND set_code IN (SELECT set_code FROM set_settings WHERE drafts_from IS NULL)
ORDER BY draft_key;
