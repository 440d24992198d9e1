-- A row of the files in $1 that may or may not be the same match as another row: why, its number, the other's, and
-- the other's file if that is another.
WITH own AS MATERIALIZED (
    FROM match_rows WHERE file_id IN (SELECT unnest($1::INTEGER[]))
),
-- A newer table may correct a match's result, but an id that is used again on another day is no match's own.
reused_ids AS (
    SELECT 'reused id' AS cause, own.data_row, other.data_row AS other_row, other.sha256, own.table_order = other.table_order AS is_own
    FROM own
    JOIN match_rows other USING (account, match_id)
    WHERE (own.table_order, own.data_row) <> (other.table_order, other.data_row) AND (
        own.source_id <> other.source_id
        OR abs(epoch(own.played_at) - epoch(other.played_at)) >= if(is_own, 1, 86400)
        OR (is_own AND own.is_win <> other.is_win)
    )
),
same_times AS (
    SELECT 'same time', min(data_row), max(data_row), NULL, true
    FROM own
    WHERE is_timed
    GROUP BY table_order, account, played_at
    HAVING count(*) > greatest(count(match_id), 1)
),
-- Tables with different columns can be compared only by the ids or the times that both have.
occasions AS MATERIALIZED (
    SELECT
        account, layout, match_id IS NOT NULL AS has_id, is_timed, played_at::DATE AS day, source_id,
        file_id IN (SELECT unnest($1::INTEGER[])) AS is_new,
        arg_min(data_row, table_order) AS data_row, arg_min(sha256, table_order) AS sha256
    FROM match_rows
    WHERE (SELECT count(DISTINCT layout) > 1 AND count(match_id) < count(*) FROM match_rows)
    GROUP BY ALL
),
other_layouts AS (
    SELECT 'not comparable', own.data_row, other.data_row, other.sha256, false
    FROM occasions own
    JOIN occasions other USING (account)
    WHERE own.is_new AND own.layout <> other.layout
        AND NOT (own.has_id AND other.has_id) AND NOT (own.is_timed AND other.is_timed)
        AND (own.day <> other.day OR own.source_id <> other.source_id) IS NOT TRUE
),
-- Two tables' tallies are of the same matches if one table evidently repeats the other: it has every tally of the
-- other's that it could have, none is smaller, and most are the same or only go on. A few rows could do so by chance.
-- A table that evidently repeats a later one need only hold the earlier ones.
tallies AS MATERIALIZED (
    SELECT *, file_id IN (SELECT unnest($1::INTEGER[])) AS is_new FROM match_tallies
),
meetings AS MATERIALIZED (
    SELECT
        own.table_order AS own_table, other.table_order AS other_table,
        min(own.data_row) AS data_row, arg_min(other.data_row, own.data_row) AS other_row, min(other.sha256) AS sha256
    FROM tallies own
    JOIN tallies other USING (tally)
    WHERE own.is_new AND own.table_order <> other.table_order
    GROUP BY ALL
),
contained AS (
    SELECT
        own_table, other_table,
        avg((starts_with(large.results, small.results) OR len(large.results) = len(small.results))::INTEGER) > 0.5
            AND sum(len(small.results)) >= 10 AS is_evident
    FROM (
        SELECT own_table, other_table, unnest([own_table, other_table]) AS part, unnest([other_table, own_table]) AS whole
        FROM meetings
    )
    JOIN tallies small ON small.table_order = part
    LEFT JOIN tallies large ON large.table_order = whole AND large.tally = small.tally
    WHERE large.tally IS NOT NULL OR (small.played_at IS NULL AND small.source_id IS NULL)
    GROUP BY own_table, other_table, part
    HAVING bool_and((large.wins >= small.wins AND large.losses >= small.losses) IS TRUE)
),
repeats AS (
    FROM contained QUALIFY bool_or(is_evident) OVER (PARTITION BY own_table ORDER BY other_table DESC)
)
FROM reused_ids
UNION ALL
FROM same_times
UNION ALL
FROM other_layouts
UNION ALL
SELECT 'not comparable', data_row, other_row, sha256, false FROM meetings ANTI JOIN repeats USING (own_table, other_table)
ORDER BY 2, 3
LIMIT 1;
