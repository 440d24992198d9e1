-- What a reader should know of a live run: that it was forced or is held, or that the newest run failed.
SELECT 'This run was published with --force. ' || coalesce(message, '') AS note
FROM runs
WHERE run_id = $run_id AND status = 'forced'
UNION ALL
SELECT 'These ratings were restored by a rollback, and are held until it is lifted.'
FROM live_runs
WHERE run_id = $run_id AND is_held
UNION ALL
SELECT 'A later run, ' || run_id || ', was not published. ' || coalesce(message, '')
FROM (FROM runs WHERE set_code = $set_code ORDER BY started_at DESC LIMIT 1)
WHERE run_id <> $run_id AND status = 'failed';
