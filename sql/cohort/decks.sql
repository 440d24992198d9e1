-- Each build of a deck that a set's game files hold, with its score. Of very many, an even sample.
WITH builds AS (
    SELECT
        draft_id,
        any_value(deck) AS deck,
        count(is_win) AS games,
        count(*) FILTER (is_win) AS wins,
        max(games) AS pilot_games,
        max(win_rate) AS pilot_win_rate
    FROM games
    WHERE set_code = $set_code AND is_win IS NOT NULL
    GROUP BY draft_id, hash(deck)
)
SELECT *, dense_rank() OVER (ORDER BY md5(draft_id)) - 1 AS event
FROM builds
ORDER BY event, builds.games, wins, deck
LIMIT 200000;
