-- For each set with logs or a list, the cards whose rules no card file gives. cards.csv and Draftmancer's logs give none.
SELECT set_code, list(DISTINCT card ORDER BY card) AS cards
FROM cards
SEMI JOIN set_spellings USING (set_code)
ANTI JOIN (
    SELECT card FROM live_printings JOIN printing_cards USING (name)
    WHERE source IN ('scryfall', 'mtgjson') AND type_line <> ''
) USING (card)
GROUP BY set_code
ORDER BY set_code;
