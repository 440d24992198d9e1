-- The wins and losses in the match tables, by account and draft, with each match once. A match is known by its id,
-- or else by its time, and the newest table is right about it. Of tallies, the longest holds the others.
CREATE OR REPLACE TEMP TABLE table_results AS
WITH identified AS MATERIALIZED (
    SELECT account, arg_max(COLUMNS(['source_id', 'played_at', 'is_win']), table_order)
    FROM match_rows
    WHERE match_id IS NOT NULL
    GROUP BY account, match_id
),
timed AS (
    SELECT account, arg_max(COLUMNS(['source_id', 'is_win']), table_order)
    FROM match_rows
    ANTI JOIN identified USING (account, played_at)
    WHERE match_id IS NULL AND is_timed
    GROUP BY account, played_at
),
results AS (
    SELECT account, source_id, is_win::INTEGER AS wins, (NOT is_win)::INTEGER AS losses FROM identified
    UNION ALL
    SELECT account, source_id, is_win::INTEGER, (NOT is_win)::INTEGER FROM timed
    UNION ALL
    SELECT account, source_id, max(wins), max(losses) FROM match_tallies GROUP BY account, played_at, source_id
)
SELECT account, source_id, sum(wins) AS wins, sum(losses) AS losses
FROM results
WHERE wins IS NOT NULL
GROUP BY account, source_id;
