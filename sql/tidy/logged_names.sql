-- Each spelling in the logs and, for an Arena id, the name that the best card file gives it.
WITH arena_names AS (
    SELECT arena_id, first(name ORDER BY source = '17lands', source DESC, name) AS name
    FROM printings
    GROUP BY arena_id
)
SELECT spelling_id, spelling, name
FROM spellings
LEFT JOIN arena_names USING (arena_id)
ORDER BY spelling_id;
