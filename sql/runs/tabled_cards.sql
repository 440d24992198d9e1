-- The rated cards that neither a set's logs nor its card file put in it.
SELECT DISTINCT set_code, card
FROM ratings
ANTI JOIN cards USING (set_code, card)
ORDER BY ALL;
