-- The settings of each set that has drafts or a list, and of each second calibration.
-- In a cube, a human's seat counts whoever filled the others, unless the cube's own cohort says otherwise.
CREATE OR REPLACE TABLE set_settings AS
WITH logged AS (
    SELECT set_code, set_key, bool_or(is_cube) AS is_cube FROM merged_drafts GROUP BY ALL
),
listed AS (
    SELECT set_code, sum(copies) FILTER (open_rate IS NULL)::INTEGER AS cube_size FROM cube_lists GROUP BY ALL
),
codes AS (
    SELECT set_code FROM logged
    UNION
    SELECT set_code FROM listed
    UNION
    SELECT set_code FROM stated_settings WHERE drafts_from IN (SELECT set_code FROM cards)
)
SELECT
    codes.set_code,
    drafts_from,
    logged.is_cube IS TRUE OR listed.set_code IS NOT NULL AS is_cube,
    cube_size,
    coalesce(own.min_games, s.min_games) AS min_games,
    coalesce(own.min_win_rate, s.min_win_rate) AS min_win_rate,
    coalesce(own.ranks, s.ranks) AS ranks,
    coalesce(own.event_types, s.event_types) AS event_types,
    coalesce(own.sources, s.sources) AS sources,
    coalesce(own.since, s.since) AS since,
    coalesce(own.until, s.until) AS until,
    coalesce(own.last_days, s.last_days) AS last_days,
    coalesce(own.include_bot_drafts, s.include_bot_drafts OR logged.is_cube IS TRUE OR listed.set_code IS NOT NULL)
        AS include_bot_drafts,
    coalesce(own.include_auto_picks, s.include_auto_picks) AS include_auto_picks,
    coalesce(own.enough_drafts, s.enough_drafts) AS enough_drafts,
    coalesce(own.commitment, s.commitment) AS commitment,
    pack_size, pod_size, rounds, cards_per_pick,
    coalesce(if(drafts_from IS NULL, logged.set_key, NULL), -row_number() OVER (ORDER BY codes.set_code))::INTEGER AS set_key,
    logged.set_key AS source_key
FROM codes
CROSS JOIN cohort_settings s
LEFT JOIN stated_settings own ON own.set_code = codes.set_code
LEFT JOIN logged ON logged.set_code = coalesce(drafts_from, codes.set_code)
LEFT JOIN listed ON listed.set_code = coalesce(drafts_from, codes.set_code)
ORDER BY codes.set_code;
