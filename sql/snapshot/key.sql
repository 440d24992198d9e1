-- A hash of each thing that a set's snapshot is made from. Rows are hashed twice, so that changes cannot cancel.
SELECT
    (SELECT sum(hash(hash(cards))) FROM cards WHERE set_code = $source),
    (SELECT sum(hash(hash(cube_lists))) FROM cube_lists WHERE set_code = $source),
    (SELECT sum(hash(hash(p))) FROM live_printings p WHERE $has_priors),
    (SELECT sum(hash(hash(card_games))) FROM card_games WHERE set_code = $source),
    (SELECT sum(hash(hash(spelling_id, card))) FROM set_spellings WHERE set_code = $source),
    (SELECT hash(sets) FROM sets WHERE set_code = $set_code),
    (
        SELECT sum(hash(hash(c.draft_id, digest, weight, fit_weight, d.is_holdout, d.drafted_at)))
        FROM set_drafts c
        JOIN merged_drafts USING (draft_key)
        JOIN drafts d USING (draft_key)
        WHERE c.set_code = $set_code AND fit_weight > 0
    ),
    (
        SELECT list(hash(sha256, readers) ORDER BY load_order)
        FROM live_files
        SEMI JOIN (FROM logged_games WHERE set_code = $source) USING (file_id)
    );
