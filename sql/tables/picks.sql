-- Each card taken, numbered from 1, with the whole pack of its turn.
SELECT draft, pack_number + pack_shift AS pack_number, pick_number + pick_shift AS pick_number, position, card, pack, is_auto_pick
FROM (
    SELECT data_row AS first_row, draft, pack_number, pick_number, 1 AS position, card, pack, is_auto_pick FROM lone_rows
    UNION ALL
    SELECT first_row, s.draft, s.pack_number, s.pick_number, s.position, s.card, pack, s.is_auto_pick
    FROM shared_picks s
    JOIN picks ON picks.data_row = first_row
)
CROSS JOIN shifts
WHERE first_row NOT IN (FROM oversized);
