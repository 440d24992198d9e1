-- The cards that one draft showed, and the copies of each that were taken before its log begins.
WITH earlier AS (
    SELECT unnest(earlier_pool) AS spelling_id
    FROM (SELECT any_value(earlier_pool) AS earlier_pool FROM draft_records JOIN records USING (record_id)
        WHERE draft_key = $draft_key HAVING count(*) = 1)
),
shown AS (
    SELECT spelling_id, 1 AS copies FROM earlier
    UNION ALL
    SELECT unnest(list_append(pack_spellings, spelling_id)), 0 FROM draft_picks WHERE draft_key = $draft_key
)
SELECT card, sum(copies)::INTEGER AS earlier_copies
FROM shown
JOIN spelling_cards USING (spelling_id)
GROUP BY card
ORDER BY card;
