-- The drafts of a user's log, oldest first. If any has no date, they keep the log's order.
WITH first_picks AS (
    SELECT draft_key, arg_min(card, [pack_number, pick_number, position]) AS first_pick
    FROM draft_picks
    JOIN spelling_cards USING (spelling_id)
    GROUP BY draft_key
)
SELECT
    d.pack_size, d.pod_size, d.rounds, d.cards_per_pick, d.cards_left,
    draft_key, draft_id, pod_id, d.set_code, is_cube, d.source, d.drafted_at, d.picks, first_pick
FROM merged_drafts d
JOIN first_picks USING (draft_key)
JOIN records USING (record_id)
ORDER BY if(count(d.drafted_at) OVER () = count(*) OVER (), d.drafted_at, NULL), draft_key;
