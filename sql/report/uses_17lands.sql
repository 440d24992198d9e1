-- Whether any of a set's drafts or games are 17Lands'.
SELECT
    EXISTS (FROM drafts WHERE set_code = $set_code AND source = '17lands')
    OR EXISTS (FROM games WHERE set_code = $set_code);
