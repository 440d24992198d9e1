-- The rows of the match tables that are not unloaded, each with what its table gives to tell matches apart.
-- Times are compared to the second, since formats keep different fractions.
CREATE OR REPLACE TEMP VIEW match_rows AS
WITH tables AS (
    SELECT
        file_id, member, load_order, sha256,
        row_number() OVER (ORDER BY load_order, member) AS table_order,
        bool_or(played_at <> played_at::DATE) IS TRUE AS has_times,
        [count(match_id) > 0, count(played_at) > 0, has_times, count(source_id) > 0] AS layout
    FROM account_matches
    JOIN (FROM files WHERE NOT is_unloaded) USING (file_id)
    GROUP BY file_id, member, load_order, sha256
)
SELECT
    * REPLACE (date_trunc('second', played_at) AS played_at),
    has_times AND played_at IS NOT NULL AS is_timed
FROM account_matches
JOIN tables USING (file_id, member);

-- Rows with neither an id nor a time of day can only be counted. A tally is an account's results, in the table's
-- order, for one day and one draft where the table gives those.
CREATE OR REPLACE TEMP VIEW match_tallies AS
SELECT
    file_id, sha256, table_order, layout, account, played_at, source_id,
    hash(account, played_at, source_id) AS tally,
    min(data_row) AS data_row,
    count(*) FILTER (is_win) AS wins,
    count(*) FILTER (NOT is_win) AS losses,
    string_agg(if(is_win, 'W', 'L'), '' ORDER BY data_row) AS results
FROM match_rows
WHERE match_id IS NULL AND NOT is_timed AND is_win IS NOT NULL
GROUP BY ALL;
