-- For each set, a hash of all that cohort/decks.sql reads of its games.
CREATE OR REPLACE TABLE game_versions AS
SELECT set_code, sum(hash(hash(draft_id, deck, is_win, games, win_rate))) AS version
FROM games
GROUP BY set_code;
