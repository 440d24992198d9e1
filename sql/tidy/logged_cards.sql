-- The facts of the card that each spelling stands for. Its rules are the same in every set.
SELECT DISTINCT ON (spelling_id) spelling_id, cards.*
FROM spelling_cards
JOIN cards USING (card)
ORDER BY spelling_id;
