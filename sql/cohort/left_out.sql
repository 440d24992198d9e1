-- How many of a set's drafts are left out for each reason, the commonest first.
SELECT left_out_for, count(*) AS drafts
FROM set_drafts
WHERE set_code = $set_code AND left_out_for IS NOT NULL
GROUP BY ALL
ORDER BY drafts DESC, left_out_for;
