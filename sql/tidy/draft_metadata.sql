-- What each draft's records say of it. Each fact comes from the first record that has it.
CREATE OR REPLACE TEMP TABLE draft_metadata AS
SELECT
    draft_key,
    any_value(draft_id) AS draft_id,
    min(drafted_at) FILTER (record_id NOT IN (SELECT record_id FROM impossible_dates)) AS drafted_at,
    if(bool_and(source = 'table'), arg_min(is_against_bots, precedence), bool_or(is_against_bots)) IS TRUE AS is_against_bots,
    coalesce(
        md5_number_lower(string_agg(digest, ' ' ORDER BY precedence) FILTER (is_merged)), min(digest)
    ) AS digest,
    arg_min(
        COLUMNS([
            'record_id', 'source', 'source_id', 'pod_id', 'set_code', 'cube_name', 'event_type', 'event_name', 'rank', 'games',
            'win_rate', 'account', 'course_id', 'event_wins', 'event_losses',
            'pack_size', 'pod_size', 'cards_per_pick', 'rounds', 'cards_left'
        ]),
        precedence
    )
FROM draft_records
JOIN pick_lists USING (pick_list_id)
JOIN records USING (record_id, pick_list_id)
JOIN files USING (file_id)
GROUP BY draft_key;
