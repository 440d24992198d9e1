-- What must be added to the table's numbers, so that they count from 1. A column with a 0 counts from 0.
CREATE TABLE logged_rounds AS
SELECT
    draft, pack_number, count(*) AS cards_taken, min(pick_number) AS first_pick,
    arg_min(data_row, pick_number) AS data_row,
    bit_count(bit_or(1::UBIGINT << (pick_number % 63)::UBIGINT)) < count(*) AS may_share_turns
FROM picks
GROUP BY draft, pack_number;

CREATE TABLE shifts AS
SELECT (min(pack_number) = 0)::SMALLINT AS pack_shift, (min(first_pick) = 0)::SMALLINT AS pick_shift
FROM logged_rounds;
