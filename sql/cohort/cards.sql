-- A set's cards, with their games and their entries in its list.
SELECT
    cards.*, coalesce(games_in_hand, 0) AS games_in_hand, coalesce(wins_in_hand, 0) AS wins_in_hand,
    coalesce(copies, 0) AS copies, grade, open_rate
FROM cards
LEFT JOIN card_games USING (set_code, card)
LEFT JOIN cube_lists USING (set_code, card)
WHERE set_code = $set_code;
