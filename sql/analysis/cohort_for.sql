-- The drafts that pass the filters, each with its weight in the cohort.
-- Skilled drafters weigh 1. The others weigh from 1 down to 0 as the skilled ones reach `enough_drafts`.
-- Drafts that are not of the set's usual shape weigh 0. A threshold of 0 lets unknown skill pass.
-- Ranks, event types, sources and drafts against bots are filtered as in cohort_settings.
CREATE OR REPLACE MACRO cohort_for(
    min_games := 0, min_win_rate := 0, since := NULL, until := NULL, last_days := NULL, enough_drafts := 0
) AS TABLE
WITH filtered AS (
    SELECT
        d.*,
        ((min_games = 0 OR games >= min_games) AND (min_win_rate = 0 OR win_rate >= min_win_rate)) IS TRUE AS qualifies,
        [pack_size, pod_size, rounds, cards_per_pick, cards_left]::VARCHAR AS shape
    FROM admitted_drafts d
    CROSS JOIN (SELECT ranks, event_types, sources, include_bot_drafts FROM cohort_settings)
    JOIN (SELECT set_key, max(drafted_at)::DATE AS newest_day FROM admitted_drafts GROUP BY set_key) USING (set_key)
    WHERE (include_bot_drafts OR NOT is_against_bots)
        AND (ranks = '' OR list_contains(string_split(ranks, ', '), lower(rank)))
        AND (event_types = '' OR list_contains(string_split(event_types, ', '), lower(event_type)))
        AND (sources = '' OR list_contains(string_split(sources, ', '), lower(source)))
        AND (since IS NULL OR drafted_at::DATE >= since::DATE)
        AND (until IS NULL OR drafted_at::DATE <= until::DATE)
        AND (last_days IS NULL OR newest_day - drafted_at::DATE < last_days)
),
usual AS (
    SELECT set_key, shape AS usual_shape, count(*) FILTER (qualifies) AS skilled_drafts
    FROM filtered
    GROUP BY set_key, shape
    QUALIFY row_number() OVER (PARTITION BY set_key ORDER BY sum(picks) DESC, shape DESC) = 1
)
SELECT
    draft_id,
    set_code,
    qualifies AS is_skilled,
    shape = usual_shape AS is_usual_shape,
    CASE
        WHEN shape <> usual_shape THEN 0
        WHEN qualifies THEN 1
        WHEN skilled_drafts >= enough_drafts THEN 0
        ELSE 1 - skilled_drafts / enough_drafts
    END::DOUBLE AS weight,
    pack_size, pod_size, rounds, cards_per_pick, cards_left, draft_key, set_key
FROM filtered
JOIN usual USING (set_key);
