-- Pairs each record from $1 on with the same record in a former reading, which has file 0.
WITH numbered AS (
    SELECT
        record_id, file_id = 0 AS is_former, member, source, source_id, pick_list_id,
        row_number() OVER (PARTITION BY is_former, member, source, source_id, pick_list_id ORDER BY record_id) AS copy
    FROM records
    WHERE file_id = 0 OR record_id >= $1
)
SELECT min(record_id) AS former_id, max(record_id) AS new_id
FROM numbered
GROUP BY member, source, source_id, pick_list_id, copy
HAVING count(*) = 2;
