-- Each game of the 17Lands game files once, from the newest file that has it.
CREATE OR REPLACE VIEW games AS
SELECT source_id AS draft_id, * EXCLUDE (file_id, source_id)
FROM logged_games g
SEMI JOIN (
    SELECT hash(source_id, game_time, match_number, game_number) AS game, max(file_id) AS file_id
    FROM logged_games
    GROUP BY game
) newest ON newest.game = hash(source_id, game_time, match_number, game_number) AND newest.file_id = g.file_id;
