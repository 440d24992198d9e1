-- Pairs of records where the second goes on from the first. The second's log lists the first's picks as its pool;
-- or it takes up at the next pick of a draft that began at the same time, or in the same account's same event;
-- or it has the picks from the first's open packs. A record with two such partners is left alone.
-- A pair `is_certain` if the second's pool holds all that the first took before the second begins, and that is
-- five cards or more. Picks can then be missing between the two, or be in both.
WITH distinct_records AS (
    SELECT
        pick_list_id, source, event_name,
        coalesce(account || event_name, drafted_at::VARCHAR) AS occasion,
        min(record_id) AS record_id,
        bool_and(source_id IS NULL) AS has_no_id,
        list_sort(any_value(earlier_pool)) AS earlier_pool
    FROM live_records
    WHERE NOT is_bulk AND file_id <> 0
    GROUP BY ALL
),
list_spans AS (
    SELECT
        pick_list_id,
        min([pack_number, pick_number]) AS first_pick,
        max([pack_number, pick_number]) AS last_pick,
        arg_max(len(pack_spellings) - position, [pack_number, pick_number, position]) AS cards_passed,
        list(spelling_id ORDER BY pack_number, pick_number, position) AS taken,
        list([pack_number, pick_number]) AS places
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
halves AS MATERIALIZED (
    FROM distinct_records JOIN listed_picks USING (pick_list_id)
    WHERE has_no_id AND (spelling_id IS NULL OR pack_spellings IS NULL)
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
    UNION
    SELECT a.record_id, b.record_id
    FROM (FROM halves WHERE spelling_id IS NULL) a
    JOIN (FROM halves WHERE pack_spellings IS NULL) b USING (event_name, pack_number, pick_number)
    GROUP BY ALL
    HAVING bool_and(list_contains(a.pack_spellings, b.spelling_id))
),
resumptions AS (
    SELECT
        a.record_id AS one, b.record_id AS other, b.earlier_pool,
        a.taken[:len(list_filter(a.places, lambda place: place < b.first_pick))] AS taken_before
    FROM spans a
    JOIN (FROM spans WHERE len(earlier_pool) >= 5) b USING (event_name)
    WHERE a.first_pick < b.first_pick AND list_has_all(b.earlier_pool, a.taken[:5])
)
SELECT one, other, false AS is_certain
FROM continuations
QUALIFY count(*) OVER (PARTITION BY one) = 1 AND count(*) OVER (PARTITION BY other) = 1
UNION ALL
SELECT one, other, true
FROM resumptions
WHERE len(list_distinct(taken_before)) >= 5 AND list_has_all(earlier_pool, taken_before)
ORDER BY ALL;
