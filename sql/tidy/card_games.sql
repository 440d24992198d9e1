-- Games and wins with each card in hand, counted by copies, as 17Lands counts them. All players count.
CREATE OR REPLACE TABLE card_games AS
WITH in_hand AS (
    SELECT set_code, spelling_id, count(is_win) AS games, count(*) FILTER (is_win) AS wins
    FROM (SELECT set_code, is_win, unnest(list_concat(opening_hand, drawn)) AS spelling_id FROM games)
    GROUP BY ALL
)
SELECT set_code, card, sum(games)::BIGINT AS games_in_hand, sum(wins)::BIGINT AS wins_in_hand
FROM in_hand
JOIN spelling_cards USING (spelling_id)
GROUP BY ALL
ORDER BY ALL;
