-- Two rows of one draft that differ on a fact of the whole draft, and that fact's column.
WITH mixed AS (
    SELECT draft
    FROM facts
    GROUP BY draft
    HAVING min(account_id) < max(account_id) OR min(event_type) < max(event_type) OR min(pod_size) < max(pod_size)
        OR min(is_against_bots) < max(is_against_bots)
    ORDER BY draft
    LIMIT 1
),
stated AS (
    UNPIVOT (
        SELECT data_row, COLUMNS(['account_id', 'event_type', 'pod_size', 'is_against_bots'])::INTEGER
        FROM facts
        SEMI JOIN mixed USING (draft)
    ) ON COLUMNS(* EXCLUDE (data_row)) INTO NAME fact VALUE stated_value
)
SELECT a.data_row, b.data_row, fact
FROM stated a
JOIN stated b USING (fact)
WHERE a.stated_value <> b.stated_value
ORDER BY ALL
LIMIT 1;
