-- Pairs of records where the second goes on from the first, with no pick in common. Either the second's log
-- lists the first's picks as its pool, or it takes up at the next pick of a draft that began at the same
-- time or in the same account's same event. A record with two such partners is left alone.
WITH distinct_records AS (
    SELECT
        pick_list_id, source,
        coalesce(account || event_name, drafted_at::VARCHAR) AS occasion,
        min(record_id) AS record_id,
        list_sort(any_value(earlier_pool)) AS earlier_pool
    FROM live_records
    WHERE source <> '17lands' AND file_id <> 0
    GROUP BY ALL
),
list_spans AS (
    SELECT
        pick_list_id,
        min([pack_number, pick_number]) AS first_pick,
        max([pack_number, pick_number]) AS last_pick,
        arg_max(len(pack_spellings) - position, [pack_number, pick_number, position]) AS cards_passed,
        list(spelling_id) AS taken
    FROM listed_picks
    SEMI JOIN distinct_records USING (pick_list_id)
    WHERE spelling_id IS NOT NULL
    GROUP BY pick_list_id
),
spans AS MATERIALIZED (
    SELECT *, list_sort(list_concat(earlier_pool, taken)) AS pool
    FROM distinct_records
    JOIN list_spans USING (pick_list_id)
),
continuations AS (
    SELECT a.record_id AS one, b.record_id AS other
    FROM spans a
    JOIN spans b ON a.pool = b.earlier_pool
    UNION
    SELECT a.record_id, b.record_id
    FROM spans a
    JOIN spans b ON a.source = b.source AND a.occasion = b.occasion
        AND b.first_pick = if(a.cards_passed = 0, [a.last_pick[1] + 1, 1], [a.last_pick[1], a.last_pick[2] + 1])
    WHERE b.earlier_pool IS NULL
)
FROM continuations
QUALIFY count(*) OVER (PARTITION BY one) = 1 AND count(*) OVER (PARTITION BY other) = 1
ORDER BY ALL;
