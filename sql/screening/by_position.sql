-- The drafts in `wanted` that nearly always take the first card of the pack as it was logged, or nearly always the last.
-- Some logs move the card taken to an end of its pack. So a card taken at the wheel must also have been at that end,
-- among the cards that came back, when the pack was first seen.
WITH suspects AS MATERIALIZED (
    SELECT draft_key, place
    FROM (
        SELECT
            draft_key,
            CASE spelling_id WHEN pack_spellings[1] THEN 1 WHEN pack_spellings[-1] THEN -1 END AS place,
            count(*) / sum(count(*)) OVER (PARTITION BY draft_key) AS share
        FROM draft_picks
        WHERE len(pack_spellings) > 1 AND position = 1
            AND draft_key IN (SELECT draft_key FROM merged_drafts SEMI JOIN wanted USING (draft_id))
        GROUP BY draft_key, place
    )
    WHERE place IS NOT NULL AND share >= 0.85
),
choices AS MATERIALIZED (
    SELECT draft_id, place, pod_size, pack_number, pick_number, spelling_id, pack_spellings
    FROM draft_picks
    JOIN suspects USING (draft_key)
    JOIN merged_drafts USING (draft_key)
    WHERE len(pack_spellings) > 1 AND position = 1
)
SELECT draft_id
FROM choices wheel
JOIN choices opening USING (draft_id, pack_number)
WHERE wheel.pick_number = opening.pick_number + wheel.pod_size
GROUP BY draft_id
HAVING count(*) >= 8 AND avg((
    list_filter(opening.pack_spellings, lambda card: list_contains(wheel.pack_spellings, card))[wheel.place]
    = wheel.spelling_id
)::INTEGER) >= 0.85;
