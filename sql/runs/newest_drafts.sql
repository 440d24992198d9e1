-- When each set's newest human draft began, leaving out those that are screened out.
SELECT set_code, max(drafted_at)
FROM admitted_drafts
WHERE NOT is_against_bots AND drafted_at IS NOT NULL
GROUP BY set_code;
