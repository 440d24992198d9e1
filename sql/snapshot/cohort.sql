-- The drafts of a set that a calibration reads.
SELECT draft_key, cohort.draft_id, weight, is_holdout, epoch(drafted_at) / 86400 AS day
FROM cohort
JOIN drafts USING (draft_key)
WHERE cohort.set_code = $set_code AND weight > 0
ORDER BY cohort.draft_id;
