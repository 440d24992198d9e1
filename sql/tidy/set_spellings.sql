-- The spellings in each set's packs and picks, and in its list.
CREATE OR REPLACE TABLE set_spellings AS
WITH picked AS (
    SELECT set_key, spelling_id, count(*) AS times_picked FROM draft_picks JOIN draft_sets USING (draft_key) GROUP BY ALL
),
offered AS (
    SELECT DISTINCT set_key, spelling_id
    FROM (SELECT set_key, unnest(pack_spellings) AS spelling_id FROM draft_picks JOIN draft_sets USING (draft_key))
)
SELECT set_code, spelling_id, card, coalesce(times_picked, 0) AS times_picked
FROM picked
FULL JOIN offered USING (set_key, spelling_id)
JOIN (SELECT DISTINCT set_key, set_code FROM draft_sets) USING (set_key)
JOIN spelling_cards USING (spelling_id);

INSERT INTO set_spellings
SELECT DISTINCT set_code, spelling_id, card, 0 FROM list_spellings ANTI JOIN set_spellings USING (set_code, spelling_id);
