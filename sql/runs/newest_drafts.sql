-- When each set's newest human draft began, leaving out those that are screened out.
SELECT s.set_code, max(drafted_at)
FROM admitted_drafts d
JOIN set_settings s ON s.source_key = d.set_key
WHERE (NOT is_against_bots OR s.is_cube) AND drafted_at IS NOT NULL
GROUP BY s.set_code;
