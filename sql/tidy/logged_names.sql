-- Each spelling in the logs and, for an Arena id, the name that the best card file gives it.
-- A spelling that only unloaded files have is null.
WITH arena_names AS (
    SELECT arena_id, first(name ORDER BY source = '17lands', source DESC, file_id DESC, name) AS name
    FROM live_printings
    GROUP BY arena_id
),
in_use AS (
    SELECT unnest(pack_spellings) FROM listed_picks SEMI JOIN live_records USING (pick_list_id)
    UNION
    SELECT spelling_id FROM listed_picks SEMI JOIN live_records USING (pick_list_id)
    UNION
    SELECT unnest(list_concat(deck, opening_hand, drawn, tutored)) FROM games
    UNION
    SELECT spelling_id FROM list_entries SEMI JOIN live_files USING (file_id)
)
SELECT spelling_id, if(NOT $is_any_unloaded OR spelling_id IN (FROM in_use WHERE $is_any_unloaded), spelling, NULL), name
FROM spellings
LEFT JOIN arena_names USING (arena_id)
ORDER BY spelling_id;
