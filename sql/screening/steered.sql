-- The steered drafts that are kept out, by set and cause, and whether the set has admitted no draft since.
WITH newest AS (
    SELECT set_code, max(judged_at) AS admitted_at FROM standing_verdicts WHERE reason IS NULL GROUP BY set_code
)
SELECT
    set_code, cause,
    count(*) AS drafts,
    list(DISTINCT path ORDER BY path) AS paths,
    (max(judged_at) < max(admitted_at)) IS NOT TRUE AS is_latest
FROM screened_drafts
JOIN standing_verdicts USING (draft_id, set_code, reason)
LEFT JOIN newest USING (set_code)
WHERE reason = 'steered' AND NOT is_kept
GROUP BY set_code, cause
ORDER BY set_code, max(judged_at), cause;
