-- A hash of each draft's picks, and of the colours of its set's spellings up to the last that it took.
-- New spellings have higher ids, and so change no older draft's.
CREATE OR REPLACE TABLE pool_versions AS
WITH hashed AS (
    SELECT set_key, spelling_id, sum(hash(hash(spelling_id, castable_in))) OVER (PARTITION BY set_key ORDER BY spelling_id) AS colors
    FROM set_spells
)
SELECT draft_key, hash(digest, colors) AS version
FROM draft_metadata
JOIN shapes USING (draft_key)
JOIN draft_sets USING (draft_key)
ASOF LEFT JOIN hashed ON hashed.set_key = draft_sets.set_key AND last_spelling_id >= spelling_id;
