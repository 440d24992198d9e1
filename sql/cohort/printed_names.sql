-- The names that a set's cards have on some printing, such as Omenpaths', and that no card of the set has as its own.
SELECT printed_name, min(card)
FROM live_printings
JOIN printing_cards USING (name)
SEMI JOIN (FROM cards WHERE set_code = $set_code) USING (card)
WHERE printed_name <> '' AND printed_name NOT IN (SELECT card FROM cards WHERE set_code = $set_code)
GROUP BY ALL
ORDER BY ALL;
