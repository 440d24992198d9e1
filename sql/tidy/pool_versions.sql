-- A hash of each draft's picks, and of the colours of all spellings up to the last that it took.
-- New spellings have higher ids, and so change no older draft's.
CREATE OR REPLACE TABLE pool_versions AS
SELECT draft_key, hash(digest, colors) AS version
FROM draft_metadata
JOIN shapes USING (draft_key)
ASOF LEFT JOIN (
    SELECT spelling_id, sum(hash(hash(colored_spells))) OVER (ORDER BY spelling_id) AS colors FROM colored_spells
) ON last_spelling_id >= spelling_id;
