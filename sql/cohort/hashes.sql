-- Hashes of what a set's drafts and decks are read from. `$source` owns them, and `$cards` are its cards.
WITH members AS (
    FROM set_drafts JOIN (SELECT draft_key, drafted_at, is_holdout, digest FROM merged_drafts) USING (draft_key)
    WHERE set_code = $set_code AND fit_weight > 0
)
SELECT
    (
        SELECT sum(hash(hash(
            draft_id, digest, fit_weight, is_holdout, drafted_at,
            is_usual_shape, pack_size, pod_size, rounds, cards_per_pick, cards_left
        )))
        FROM members
    ) AS drafts,
    -- How differing records merge depends on their sources too, which a digest leaves out.
    (SELECT sum(hash(hash(merged_picks))) FROM merged_picks SEMI JOIN members USING (draft_key)) AS merged_picks,
    (SELECT version FROM game_versions WHERE set_code = $source) AS games,
    (SELECT sum(hash(hash(spelling_id, card))) FROM spelling_cards WHERE card IN (SELECT unnest($cards))) AS spellings;
