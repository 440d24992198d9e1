-- Each cube's current list: the last one given that is not unloaded.
CREATE OR REPLACE TEMP TABLE list_spellings AS
SELECT set_code, spelling_id, card, copies, grade, open_rate
FROM (
    SELECT list_versions.cube_name AS set_code, arg_max(file_id, list_order) AS file_id
    FROM list_versions
    JOIN live_files USING (sha256)
    SEMI JOIN list_entries USING (file_id)
    GROUP BY ALL
)
JOIN list_entries USING (file_id)
JOIN spelling_cards USING (spelling_id);

CREATE OR REPLACE TABLE cube_lists AS
SELECT set_code, card, sum(copies)::INTEGER AS copies, avg(grade) AS grade, sum(open_rate) AS open_rate
FROM list_spellings
GROUP BY ALL
ORDER BY ALL;
