-- Every draft of every set, second calibrations included, with its weights or the reason why it has none.
-- Skilled drafters weigh 1. The others weigh from 1 down to 0 as the skilled ones reach `enough_drafts`.
-- A draft that is not of the set's shape has a weight only in the fit. A threshold of 0 lets unknown skill pass.
-- Ranks, event types, sources, drafts against bots and the shape are as in set_settings. With `from_settings`, all is.
CREATE OR REPLACE MACRO set_drafts_for(
    min_games := 0, min_win_rate := 0, since := NULL, until := NULL, last_days := NULL, enough_drafts := 0,
    from_settings := false
) AS TABLE
WITH rules AS (
    SELECT
        s.*,
        CASE WHEN from_settings THEN s.min_games ELSE min_games END AS fewest_games,
        CASE WHEN from_settings THEN s.min_win_rate ELSE min_win_rate END AS lowest_rate,
        CASE WHEN from_settings THEN s.since ELSE since::DATE END AS first_day,
        CASE WHEN from_settings THEN s.until ELSE until::DATE END AS last_day,
        CASE WHEN from_settings THEN s.last_days ELSE last_days END AS window_days,
        CASE WHEN from_settings THEN s.enough_drafts ELSE enough_drafts END AS enough
    FROM set_settings s
),
judged AS MATERIALIZED (
    SELECT
        draft_id, r.set_code, draft_key, r.set_key, picks, enough,
        d.pack_size, d.pod_size, d.rounds, d.cards_per_pick, cards_left,
        [d.pack_size, d.pod_size, d.rounds, d.cards_per_pick, cards_left]::VARCHAR AS shape,
        (
            d.pack_size <> r.pack_size OR d.pod_size <> r.pod_size OR d.rounds <> r.rounds
            OR d.cards_per_pick <> r.cards_per_pick OR d.pack_size * d.pod_size * d.rounds > cube_size
        ) IS NOT TRUE AS is_allowed_shape,
        ((fewest_games = 0 OR games >= fewest_games) AND (lowest_rate = 0 OR win_rate >= lowest_rate)) IS TRUE AS qualifies,
        CASE
            WHEN draft_id IN (SELECT draft_id FROM screened_drafts WHERE NOT is_kept) THEN 'screening'
            WHEN is_against_bots AND NOT include_bot_drafts THEN 'bots'
            WHEN (ranks = '' OR list_contains(string_split(ranks, ', '), lower(rank))) IS NOT TRUE THEN 'rank'
            WHEN (event_types = '' OR list_contains(string_split(event_types, ', '), lower(event_type))) IS NOT TRUE
                THEN 'event type'
            WHEN (sources = '' OR list_contains(string_split(sources, ', '), lower(source))) IS NOT TRUE THEN 'source'
            WHEN (
                (first_day IS NULL OR drafted_at::DATE >= first_day) AND (last_day IS NULL OR drafted_at::DATE <= last_day)
                AND (window_days IS NULL OR newest_day - drafted_at::DATE < window_days)
            ) IS NOT TRUE THEN 'date'
        END AS failed_filter
    FROM drafts d
    JOIN rules r ON r.source_key = d.set_key
    LEFT JOIN (SELECT set_key, max(drafted_at)::DATE AS newest_day FROM admitted_drafts GROUP BY set_key) newest
        ON newest.set_key = d.set_key
),
shapes_found AS (
    SELECT set_key, shape, is_allowed_shape, sum(picks) AS shape_picks, count(*) FILTER (qualifies) AS skilled_of_shape
    FROM judged
    WHERE failed_filter IS NULL
    GROUP BY set_key, shape, is_allowed_shape
),
ranked AS (
    SELECT
        set_key, shape,
        is_allowed_shape AND row_number() OVER (
            PARTITION BY set_key ORDER BY is_allowed_shape DESC, shape_picks DESC, shape DESC
        ) = 1 AS is_usual,
        CASE WHEN is_usual THEN skilled_of_shape ELSE sum(skilled_of_shape) OVER (PARTITION BY set_key) END AS skilled
    FROM shapes_found
),
weighed AS (
    SELECT
        *,
        CASE
            WHEN failed_filter IS NOT NULL THEN 0
            WHEN qualifies THEN 1
            WHEN skilled >= enough THEN 0
            ELSE 1 - skilled / enough
        END::DOUBLE AS fit_weight
    FROM judged
    LEFT JOIN ranked USING (set_key, shape)
)
SELECT
    draft_id,
    set_code,
    qualifies AS is_skilled,
    is_usual IS TRUE AS is_usual_shape,
    CASE WHEN is_usual THEN fit_weight ELSE 0 END AS weight,
    pack_size, pod_size, rounds, cards_per_pick, cards_left, draft_key, set_key,
    fit_weight,
    coalesce(failed_filter, CASE WHEN fit_weight = 0 THEN 'skill' END) AS left_out_for
FROM weighed;
