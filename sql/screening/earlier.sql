-- The drafts that new ones are compared with: of those already admitted, some of the commonest shape. The cohort's
-- come first, and then the newest. The others count too, since new drafts can push all the earlier ones out of a cohort.
SELECT
    pack_size, pod_size, rounds, cards_per_pick, cards_left,
    list(draft_key ORDER BY fit_weight > 0 DESC, drafted_at DESC, md5(draft_id))[:$most] AS draft_keys
FROM set_drafts
JOIN (SELECT draft_key, drafted_at FROM admitted_drafts) USING (draft_key)
SEMI JOIN standing_verdicts USING (draft_id)
WHERE set_code = $set_code
GROUP BY ALL
ORDER BY count(*) DESC, min(draft_id)
LIMIT 1;
