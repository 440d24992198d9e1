-- What each draft's records say of it. Each fact comes from the first record that has it.
CREATE OR REPLACE TEMP TABLE stated AS
SELECT
    draft_key,
    any_value(draft_id) AS draft_id,
    min(drafted_at) AS drafted_at,
    bool_or(is_against_bots) IS TRUE AS is_against_bots,
    arg_min(
        COLUMNS([
            'source', 'pod_id', 'set_code', 'cube_name', 'event_type', 'event_name', 'rank', 'games', 'win_rate', 'account',
            'course_id', 'event_wins', 'event_losses',
            'pack_size', 'pod_size', 'cards_per_pick', 'rounds', 'cards_left'
        ]),
        precedence
    )
FROM draft_records
JOIN records USING (record_id)
JOIN files USING (file_id)
GROUP BY draft_key;
