-- The drafts of a set that a calibration reads, by shape: the set's own first, and then the commonest.
SELECT
    is_usual_shape, c.pack_size, c.pod_size, c.rounds, c.cards_per_pick, c.cards_left,
    list(draft_key ORDER BY c.draft_id) AS draft_keys,
    list(c.draft_id ORDER BY c.draft_id) AS draft_ids,
    list(fit_weight ORDER BY c.draft_id) AS weights,
    list(is_holdout ORDER BY c.draft_id) AS is_holdout,
    list(epoch(drafted_at) / 86400 ORDER BY c.draft_id) AS days
FROM set_drafts c
JOIN drafts USING (draft_key)
WHERE c.set_code = $set_code AND fit_weight > 0
GROUP BY ALL
ORDER BY is_usual_shape DESC, count(*) DESC, draft_ids[1];
