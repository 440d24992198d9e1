-- The records whose draft is not simply their bulk id: other sources', the twins of those in `linked`, and those
-- whose picks another source has under another id. A pick table's record with 17Lands' id counts as 17Lands'.
WITH unsettled AS (
    FROM live_records
    WHERE NOT is_bulk
        OR source_id IS NULL
        OR source_id IN (SELECT source_id FROM live_records SEMI JOIN linked USING (record_id))
        OR source_id IN (
            SELECT coalesce(qualified_id, source_id)
            FROM records
            LEFT JOIN qualified_ids USING (record_id)
            SEMI JOIN record_drafts USING (record_id)
        )
        OR source_id IN (
            SELECT source_id
            FROM live_records
            WHERE pick_list_id IN (
                SELECT pick_list_id
                FROM live_records
                GROUP BY pick_list_id
                HAVING NOT bool_and(is_bulk) OR (min(source) < max(source) AND min(source_id) < max(source_id))
            )
        )
),
openings AS (
    SELECT pick_list_id, arg_min(
        list_append(pack_spellings, spelling_id), [(pack_spellings IS NULL)::SMALLINT, pack_number, pick_number, position]
    ) AS opening
    FROM listed_picks
    SEMI JOIN unsettled USING (pick_list_id)
    WHERE spelling_id IS NOT NULL
    GROUP BY pick_list_id
)
SELECT
    record_id,
    pick_list_id,
    if(is_bulk AND source_id IN (SELECT source_id FROM records WHERE source = '17lands'), '17lands', source) AS source,
    source_id,
    if(is_bulk, NULL, account) AS account,
    course_id,
    coalesce(draft_id, if(is_bulk, source_id, NULL)) AS former_id,
    coalesce(list_select((SELECT list(spelling ORDER BY spelling_id) FROM spellings), opening), []) AS opening,
    file_id = 0 AS is_superseded
FROM unsettled
LEFT JOIN record_drafts USING (record_id)
LEFT JOIN openings USING (pick_list_id)
ORDER BY record_id;
