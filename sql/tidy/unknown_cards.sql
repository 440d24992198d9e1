-- The cards in the logs that no card file describes.
CREATE OR REPLACE TABLE unknown_cards AS
SELECT set_code, card, sum(times_picked)::BIGINT AS times_picked
FROM set_spellings
JOIN cards USING (set_code, card)
WHERE NOT is_known
GROUP BY ALL
ORDER BY set_code, times_picked DESC, card;
