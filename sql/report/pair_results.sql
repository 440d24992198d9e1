-- The win rates of a set's pairs, best first.
SELECT * EXCLUDE (set_code)
FROM pair_win_rates
WHERE set_code = $set_code
ORDER BY game_win_rate DESC, pair;
