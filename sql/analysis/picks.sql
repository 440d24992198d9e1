-- Every card taken, by name.
CREATE VIEW picks AS
SELECT
    draft_id, set_code, pack_number, pick_number, card,
    list_select(
        (SELECT list(s.card ORDER BY s.spelling_id) FROM spelling_cards s),
        CASE WHEN is_pack_seen THEN pack_spellings END
    ) AS pack,
    position, is_auto_pick
FROM draft_picks
JOIN drafts USING (draft_key)
JOIN spelling_cards USING (spelling_id);
