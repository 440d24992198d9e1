-- The picks of the drafts in `wanted`, each with the row of the arrays that it goes to.
SELECT row, pack_number, pick_number, position, spelling_id, pack_spellings, is_auto_pick
FROM draft_picks
JOIN wanted USING (draft_key);
