-- Two rows of one turn that cannot both be right. The turn has too many cards, or a later card's pack is neither
-- the first card's nor that without the cards taken before, or the pack lacks a copy.
WITH later AS (
    SELECT b.data_row, b.first_row, b.position, b.most_cards, b.card, b.pack_hash, list(a.card) AS taken_before
    FROM shared_picks a
    JOIN shared_picks b ON a.first_row = b.first_row AND a.position < b.position
    GROUP BY ALL
),
compared AS (
    SELECT later.*, first.pack AS whole, own.pack AS own_pack
    FROM later
    JOIN picks first ON first.data_row = later.first_row
    JOIN picks own ON own.data_row = later.data_row
)
SELECT least(first_row, data_row), greatest(first_row, data_row)
FROM compared
WHERE position > most_cards
    OR (own_pack IS NOT NULL AND list_sort(whole) NOT IN (list_sort(own_pack), list_sort(own_pack || taken_before)))
    OR len(list_filter(whole, lambda offered: offered = card)) <= len(list_filter(taken_before, lambda taken: taken = card))
ORDER BY ALL
LIMIT 1;
