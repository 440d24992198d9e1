-- The records whose draft is not simply their 17Lands id: other sources', and the twins of those in `linked`.
WITH unsettled AS (
    FROM live_records
    WHERE source <> '17lands'
        OR source_id IS NULL
        OR source_id IN (SELECT source_id FROM records SEMI JOIN linked USING (record_id))
        OR source_id IN (SELECT source_id FROM records SEMI JOIN record_drafts USING (record_id))
        OR pick_list_id IN (SELECT pick_list_id FROM live_records WHERE source <> '17lands')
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
    source,
    source_id,
    account,
    course_id,
    coalesce(draft_id, if(source = '17lands', source_id, NULL)) AS former_id,
    coalesce(list_select((SELECT list(spelling ORDER BY spelling_id) FROM spellings), opening), []) AS opening,
    file_id = 0 AS is_superseded
FROM unsettled
LEFT JOIN record_drafts USING (record_id)
LEFT JOIN openings USING (pick_list_id)
ORDER BY record_id;
