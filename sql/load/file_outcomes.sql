-- What became of each document of the files in `seen`.
SELECT sha256, member, if(is_unloaded, 'unloaded', status), message
FROM documents
JOIN files USING (file_id)
SEMI JOIN seen USING (sha256)
ORDER BY file_id, member;
