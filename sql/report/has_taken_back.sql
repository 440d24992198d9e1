-- Whether any file is unloaded, or any of a set's drafts is screened out.
SELECT
    EXISTS (FROM source_files WHERE status = 'unloaded')
    OR EXISTS (FROM screened_drafts WHERE set_code = $set_code AND NOT is_kept);
