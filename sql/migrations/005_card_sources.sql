-- Marks for jokes, for cards that come in no booster, and for lists' custom cards.
-- What was loaded is marked as far as its rows tell. A file that is read again says the rest.

ALTER TABLE printings ADD COLUMN is_joke BOOLEAN;
ALTER TABLE printings ADD COLUMN is_deck_only BOOLEAN;

UPDATE printings SET is_joke = true
WHERE source <> 'log' AND printing_set IN ('CMB1', 'CMB2', 'UNK', 'UGL', 'UNH', 'UST', 'UND', 'UNF');

-- Of the lists, only Draftmancer's gave costs or rules.
UPDATE printings SET source = 'custom'
WHERE file_id IN (SELECT file_id FROM list_entries)
    AND file_id IN (SELECT file_id FROM printings WHERE mana_cost <> '' OR oracle_text <> '');

UPDATE printings SET mana_value = 0 WHERE NOT isfinite(mana_value) OR mana_value < 0;
