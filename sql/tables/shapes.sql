-- The size of each draft's packs, and the rows whose pack is larger than their turn allows.
CREATE VIEW turn_sizes AS
SELECT
    data_row, draft, pack_number, pick_number + pick_shift AS turn, cards_per_pick,
    cards_offered + (turn - 1) * cards_per_pick AS pack_size
FROM (
    SELECT data_row, draft, pack_number, pick_number, cards_offered FROM lone_rows
    UNION ALL
    SELECT data_row, draft, pack_number, pick_number, cards_offered FROM shared_picks WHERE position = 1
)
JOIN pick_sizes USING (draft)
CROSS JOIN shifts;

-- A round's earliest pack gives its size, since cards can be burnt along the way.
CREATE TABLE rounds AS
SELECT
    draft, pack_number, arg_min(pack_size, turn) AS round_size, max(pack_size) AS largest_size,
    max(turn * cards_per_pick) AS cards_gone
FROM turn_sizes
GROUP BY draft, pack_number;

CREATE TABLE pack_sizes AS
SELECT draft, arg_max(round_size, [votes, round_size]) AS usual_size
FROM (SELECT draft, round_size, count(round_size) AS votes FROM rounds GROUP BY ALL)
GROUP BY draft;

CREATE TABLE oversized AS
SELECT data_row
FROM turn_sizes
JOIN (
    SELECT draft, pack_number, greatest(round_size, usual_size) AS allowed_size
    FROM rounds
    JOIN pack_sizes USING (draft)
    WHERE largest_size > allowed_size
) USING (draft, pack_number)
WHERE pack_size > allowed_size;
