-- Removes what an older reader made of the files in `stale`, before they are loaded again.
-- Their records stay, under file 0, until they have passed their drafts' ids on to the new ones.
-- A list or card file that today's reader refuses keeps its cards, so that a cube is not left without them.
UPDATE records SET file_id = 0 WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM matches WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM account_matches WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM courses WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM logged_games WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM printings WHERE file_id IN (SELECT file_id FROM stale WHERE NOT is_refused);
DELETE FROM list_entries WHERE file_id IN (SELECT file_id FROM stale WHERE NOT is_refused);
DELETE FROM documents WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM files WHERE file_id IN (SELECT file_id FROM stale);
