-- The files with impossible dates: one of them, and how many.
SELECT (SELECT concat_ws('/', min(path), nullif(member, '')) FROM file_paths WHERE sha256 = dates.sha256), example, drafts
FROM (SELECT sha256, member, count(*) AS drafts, max(drafted_at)::DATE AS example FROM impossible_dates GROUP BY ALL) dates
ORDER BY ALL;
