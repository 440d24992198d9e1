-- The facts of the cards in `wanted` that a card file describes.
SELECT *, 0 AS games_in_hand, 0 AS wins_in_hand, 0 AS copies
FROM card_facts('wanted')
WHERE type_line <> '';
