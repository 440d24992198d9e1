-- A set's cards, with their games.
SELECT cards.*, coalesce(games_in_hand, 0) AS games_in_hand, coalesce(wins_in_hand, 0) AS wins_in_hand
FROM cards
LEFT JOIN card_games USING (set_code, card)
WHERE set_code = $set_code;
