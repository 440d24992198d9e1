-- What the site's first page says of each set.
SELECT set_code, run_id, finished_at::DATE AS day, cohort
FROM live_runs
JOIN runs USING (set_code, run_id)
ORDER BY set_code;
