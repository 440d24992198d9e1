-- The [cohort] table of draftcal.toml.
CREATE OR REPLACE TABLE cohort_settings AS
SELECT
    $min_games::INTEGER AS min_games,
    $min_win_rate::DOUBLE AS min_win_rate,
    $ranks::VARCHAR AS ranks,
    $event_types::VARCHAR AS event_types,
    $sources::VARCHAR AS sources,
    $since::DATE AS since,
    $until::DATE AS until,
    $last_days::BIGINT AS last_days,
    $include_bot_drafts::BOOLEAN AS include_bot_drafts,
    $include_auto_picks::BOOLEAN AS include_auto_picks,
    $enough_drafts::BIGINT AS enough_drafts,
    $commitment::DOUBLE AS commitment;
