-- In a copy of an earlier release: drop the cards that it had only because a card table of its runs named them.
DELETE FROM cards c
WHERE NOT EXISTS (
    FROM warehouse_cards w
    WHERE w.card = c.card
        AND w.set_code = coalesce((SELECT drafts_from FROM set_settings s WHERE s.set_code = c.set_code), c.set_code)
);

DELETE FROM castability k
WHERE NOT EXISTS (FROM cards c WHERE c.set_code = k.set_code AND c.card = k.card);
