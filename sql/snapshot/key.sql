-- A hash of each thing that a set's snapshot is made from.
SELECT
    (SELECT bit_xor(hash(cards)) FROM cards WHERE set_code = $set_code),
    (SELECT bit_xor(hash(card_games)) FROM card_games WHERE set_code = $set_code),
    (SELECT bit_xor(hash(spelling_id, card)) FROM sightings WHERE set_code = $set_code),
    (SELECT bit_xor(hash(sets)) FROM sets WHERE set_code = $set_code),
    (SELECT max(drafted_at) FROM admitted_drafts WHERE set_code = $set_code AND NOT is_against_bots),
    (
        SELECT bit_xor(hash(c.draft_id, content, weight, is_holdout))
        FROM cohort c
        JOIN draft_contents USING (draft_key)
        JOIN drafts USING (draft_key)
        WHERE c.set_code = $set_code AND weight > 0
    ),
    (
        SELECT list(hash(sha256, readers) ORDER BY file_id)
        FROM files
        SEMI JOIN (FROM logged_games WHERE set_code = $set_code) USING (file_id)
    );
