-- One row for each seat's draft. Only the view depends on the settings.
CREATE OR REPLACE TABLE merged_drafts AS
WITH named AS (
    -- Hashes are of a pick table's own id, which does not depend on the other sets that use it.
    SELECT *, if(record_id IN (SELECT record_id FROM qualified_ids), source_id, draft_id) AS own_id FROM draft_metadata
),
pairs AS (
    -- A hash draws one of the tied pairs, so that ties are split over many drafts.
    SELECT draft_key, arg_min(pair, md5(own_id || pair)) AS pair
    FROM pool_pairs
    JOIN named USING (draft_key)
    GROUP BY draft_key
),
skill AS (
    SELECT
        draft_key,
        coalesce(games, account_games) AS games,
        round(coalesce(win_rate, account_win_rate), 6) AS win_rate
    FROM draft_metadata
    LEFT JOIN account_skill USING (draft_key)
)
SELECT
    draft_id, draft_sets.set_code, source, event_type, drafted_at, rank, skill.games, skill.win_rate,
    NULL::BOOLEAN AS is_skilled,
    ('0x' || left(md5(coalesce(pod_id, own_id)), 8))::UINTEGER % 10 = 0 AS is_holdout,
    picks >= shapes.rounds * (shapes.pack_size - shapes.cards_left) AS is_complete,
    pair,
    shapes.pack_size, shapes.pod_size, shapes.rounds, shapes.cards_per_pick, shapes.cards_left,
    picks, is_against_bots, is_cube,
    greatest(event_wins, course_scores.wins, draft_wins) AS event_wins,
    greatest(event_losses, course_scores.losses, draft_losses) AS event_losses,
    draft_key, set_key, digest, record_id
FROM named
JOIN draft_sets USING (draft_key)
JOIN shapes USING (draft_key)
JOIN skill USING (draft_key)
LEFT JOIN pairs USING (draft_key)
LEFT JOIN course_scores USING (course_id)
LEFT JOIN draft_results USING (draft_key)
ORDER BY draft_key;

CREATE OR REPLACE VIEW drafts AS
SELECT d.* EXCLUDE (digest, record_id) REPLACE (
    games >= coalesce(own.min_games, s.min_games) AND win_rate >= coalesce(own.min_win_rate, s.min_win_rate) AS is_skilled
)
FROM merged_drafts d
CROSS JOIN cohort_settings s
LEFT JOIN stated_settings own ON own.set_code = d.set_code;

-- The rounds in which every pack was seen. Only these give an unbiased ALSA and wheel rate.
CREATE OR REPLACE VIEW whole_rounds AS
SELECT draft_key, unnest(whole_rounds) AS pack_number FROM shapes;
