-- A draft of the files in $1 that has the set and the id of another file's, while most of their picks differ,
-- and that file. One of the two is in a pick table.
WITH bulk AS NOT MATERIALIZED (
    SELECT file_id, sha256, source, set_code, source_id, pick_list_id
    FROM records
    JOIN (FROM files WHERE NOT is_unloaded) USING (file_id)
    WHERE source IN ('17lands', 'table')
),
pairs AS MATERIALIZED (
    SELECT set_code, source_id, own.pick_list_id AS one, other.pick_list_id AS another, min(other.sha256) AS sha256
    FROM bulk own
    JOIN bulk other USING (set_code, source_id)
    WHERE own.file_id IN (SELECT unnest($1::INTEGER[])) AND one <> another AND 'table' IN (own.source, other.source)
    GROUP BY ALL
),
taken AS MATERIALIZED (
    SELECT pick_list_id, pack_number, pick_number, list(lower(trim(split_part(spelling, '/', 1)))) AS cards
    FROM listed_picks
    JOIN spellings USING (spelling_id)
    WHERE pick_list_id IN (SELECT unnest([one, another]) FROM pairs)
    GROUP BY ALL
)
SELECT set_code, source_id, sha256
FROM pairs
JOIN taken a ON a.pick_list_id = one
JOIN taken b ON (b.pick_list_id, b.pack_number, b.pick_number) = (another, a.pack_number, a.pick_number)
GROUP BY set_code, source_id, sha256, one, another
HAVING count(*) FILTER (NOT list_has_any(a.cards, b.cards)) > greatest(count(*) / 2, 2)
ORDER BY ALL
LIMIT 1;
