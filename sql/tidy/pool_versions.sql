-- A hash of each draft's picks, and of the colours of the cards that it took.
CREATE OR REPLACE TABLE pool_versions AS
SELECT draft_key, hash(digest, colors) AS version
FROM draft_metadata
LEFT JOIN (
    SELECT draft_key, sum(card_hash) AS colors
    FROM draft_picks
    JOIN (SELECT spelling_id, hash(hash(colored_spells)) AS card_hash FROM colored_spells) USING (spelling_id)
    GROUP BY draft_key
) USING (draft_key);
