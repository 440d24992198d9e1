-- The rounds in which every pack was seen. Only these give an unbiased ALSA and wheel rate.
CREATE OR REPLACE TABLE whole_rounds AS
SELECT draft_key, pack_number
FROM round_counts
JOIN shapes USING (draft_key)
WHERE packs_seen = pack_size - cards_left;
