-- The facts of the card that each spelling stands for, in each set that has drafts.
SELECT set_key, spelling_id, cards.*
FROM set_spellings
JOIN (SELECT DISTINCT set_code, set_key FROM draft_sets) USING (set_code)
JOIN cards USING (set_code, card);
