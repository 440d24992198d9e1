-- A column that has a 0, the first row with one, and a row of a draft that seems to count from 1 all the same.
-- If picks count from 0 and no pack is 0 or 3, the table may be of later packs, or count its packs from 1.
WITH drafts AS (
    SELECT
        min(data_row) AS data_row,
        sum(if(pack_number = 3, cards_taken, 0)) > 2 * sum(if(pack_number = 0, cards_taken, 0)) AS has_packs_from_1,
        count_if(first_pick = 1) > greatest(count_if(first_pick = 0), 1) AS has_picks_from_1
    FROM logged_rounds
    GROUP BY draft
),
zeros AS (
    SELECT
        min(data_row) FILTER (pack_number = 0) AS pack_zero,
        min(data_row) FILTER (first_pick = 0) AS pick_zero,
        max(pack_number) AS last_pack
    FROM logged_rounds
)
SELECT 'pack_number', pack_zero, data_row FROM zeros, drafts WHERE pack_zero IS NOT NULL AND has_packs_from_1
UNION ALL
SELECT 'pick_number', pick_zero, data_row
FROM zeros, drafts
WHERE pick_zero IS NOT NULL AND (has_picks_from_1 OR (pack_zero IS NULL AND last_pack < 3))
ORDER BY ALL
LIMIT 1;
