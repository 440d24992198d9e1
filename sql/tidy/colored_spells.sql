-- The coloured spells of all sets, each as most sets have it. A cube's custom card can differ.
CREATE OR REPLACE TABLE colored_spells AS
SELECT spelling_id, first(castable_in ORDER BY sets DESC, castable_in) AS castable_in
FROM (SELECT spelling_id, castable_in, count(*) AS sets FROM set_spells GROUP BY ALL)
GROUP BY spelling_id
ORDER BY spelling_id;
