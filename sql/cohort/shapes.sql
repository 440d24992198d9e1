-- A set's drafts by shape, the commonest first. Drafts whose set cannot be told count as the set's.
SELECT
    pack_size, pod_size, rounds, cards_per_pick, cards_left,
    list(draft_key ORDER BY draft_id) AS draft_keys,
    list(draft_id ORDER BY draft_id) AS draft_ids
FROM drafts
WHERE set_code IN ($set_code, 'UNKNOWN')
GROUP BY ALL
ORDER BY count(*) DESC, draft_ids[1];
