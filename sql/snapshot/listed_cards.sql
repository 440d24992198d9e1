-- The facts of the cards in `wanted`, from the fullest and newest card file that has each.
SELECT
    card, rarity, colors, mana_cost, mana_value, type_line, printing_set, oracle_id, oracle_text, collector_number,
    full_name, color_identity, produced_mana, power, toughness, 0 AS games_in_hand, 0 AS wins_in_hand, 0 AS copies
FROM live_printings
JOIN printing_cards USING (name)
SEMI JOIN wanted USING (card)
WHERE type_line <> ''
QUALIFY row_number() OVER (
    PARTITION BY card
    ORDER BY
        list_position(['scryfall', 'mtgjson', 'log', '17lands'], source), name <> card,
        printing_set IS DISTINCT FROM $set_code, file_id DESC, printing_set, collector_number, rarity
) = 1;
