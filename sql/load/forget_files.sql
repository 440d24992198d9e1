-- Removes what an older reader made of the files in `stale`, before they are loaded again.
DELETE FROM record_drafts WHERE record_id IN (SELECT record_id FROM records SEMI JOIN stale USING (file_id));
DELETE FROM records WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM matches WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM courses WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM logged_games WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM printings WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM documents WHERE file_id IN (SELECT file_id FROM stale);
DELETE FROM files WHERE file_id IN (SELECT file_id FROM stale);
