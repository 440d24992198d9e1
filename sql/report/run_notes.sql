-- What a reader should know of a live run: that it was forced or is held, or that the newest run failed.
-- A report is made to be shared, so it names the failed gates and leaves out their messages, which can name files.
WITH failures AS (
    SELECT run_id, 'The gates that it failed: ' || string_agg(name, ', ' ORDER BY name) || '.' AS failed_gates
    FROM gates
    WHERE status = 'failed'
    GROUP BY run_id
)
SELECT 'This run was published with --force. ' || coalesce(failed_gates, '') AS note
FROM runs
LEFT JOIN failures USING (run_id)
WHERE run_id = $run_id AND status = 'forced'
UNION ALL
SELECT 'These ratings were restored by a rollback, and are held until it is lifted.'
FROM live_runs
WHERE run_id = $run_id AND is_held
UNION ALL
SELECT 'A later run, ' || run_id || ', was not published. ' || coalesce(failed_gates, '')
FROM (FROM runs WHERE set_code = $set_code ORDER BY started_at DESC LIMIT 1)
LEFT JOIN failures USING (run_id)
WHERE run_id <> $run_id AND status = 'failed';
