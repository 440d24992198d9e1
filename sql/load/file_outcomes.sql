-- What became of each document of the files in `wanted`.
SELECT sha256, member, format, status, message, drafts, picks, rows_set_aside
FROM documents
JOIN files USING (file_id)
SEMI JOIN wanted USING (sha256)
ORDER BY file_id, member;
