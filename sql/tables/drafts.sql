-- Each draft's facts and shape. Cards count as left in the packs if two rounds end alike, since a table may merely stop.
WITH described AS (
    SELECT draft, min(COLUMNS(* EXCLUDE (draft, data_row))) FROM facts GROUP BY draft
),
endings AS (
    SELECT draft, cards_gone AS most_gone, count(*) AS rounds_alike
    FROM rounds
    GROUP BY draft, cards_gone
    QUALIFY cards_gone = max(cards_gone) OVER (PARTITION BY draft)
)
SELECT
    described.*,
    usual_size::SMALLINT AS pack_size,
    cards_per_pick::SMALLINT AS cards_per_pick,
    if(rounds_alike > 1, greatest(usual_size - most_gone, 0), NULL)::SMALLINT AS cards_left
FROM described
JOIN pick_sizes USING (draft)
JOIN pack_sizes USING (draft)
JOIN endings USING (draft)
ORDER BY draft;
