-- For each set, the names that no card file describes.
SELECT set_code, list(card ORDER BY card) AS cards
FROM unknown_cards
GROUP BY set_code
ORDER BY set_code;
