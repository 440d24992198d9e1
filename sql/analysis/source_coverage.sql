-- Which columns each source fills, for each set's human drafts.
CREATE OR REPLACE VIEW source_coverage AS
SELECT
    s.set_code, source, count(*) AS drafts,
    count(win_rate) AS drafts_with_skill, count(drafted_at) AS drafts_with_date,
    count(rank) AS drafts_with_rank, count(event_wins) AS drafts_with_results
FROM admitted_drafts d
JOIN set_settings s ON s.source_key = d.set_key
WHERE include_bot_drafts OR NOT is_against_bots
GROUP BY ALL;

-- Raises an error if no draft has a column that is to be filtered on. Otherwise it gives no rows.
CREATE OR REPLACE MACRO require_columns(for_set, needs_skill, needs_date) AS TABLE
SELECT NULL::VARCHAR AS set_code
FROM (
    SELECT
        string_agg(DISTINCT source, ' and ') AS sources,
        CASE
            WHEN needs_skill AND sum(drafts_with_skill) = 0 THEN 'games or win rate'
            WHEN needs_date AND sum(drafts_with_date) = 0 THEN 'date'
        END AS lacking
    FROM source_coverage
    WHERE for_set IS NULL OR set_code = upper(for_set)
)
WHERE CASE WHEN lacking IS NOT NULL THEN error(
    'These ' || sources || ' drafts have no ' || lacking || ', so a filter on that leaves none. See source_coverage.'
) ELSE false END;
