-- Finds the turns that have several rows, which are repeats or the cards of one Pick-Two pick, and orders their cards.

-- Some Pick-Two tables number the cards, and not the turns. Picks 1 and 2 then have one pack, and pick 3 another.
CREATE MACRO is_same_pack(pack, card, next_pack) AS
list_sort(pack) IN (list_sort(next_pack), list_sort(list_append(next_pack, card)));

CREATE TABLE numbered_by_card AS
WITH early AS NOT MATERIALIZED (
    SELECT draft, pack_number, pick_number + pick_shift AS pick_number, card, pack FROM picks, shifts WHERE cards_offered >= 4
),
paired AS MATERIALIZED (
    SELECT draft, pack_number, second.card, second.pack
    FROM (FROM early WHERE pick_number = 1) first
    JOIN (FROM early WHERE pick_number = 2) second USING (draft, pack_number)
    WHERE CASE WHEN list_contains(first.pack, second.card) THEN is_same_pack(first.pack, first.card, second.pack) END
)
SELECT draft
FROM paired
JOIN (FROM early WHERE pick_number = 3) third USING (draft, pack_number)
WHERE NOT is_same_pack(paired.pack, paired.card, third.pack) AND draft NOT IN (
    SELECT draft FROM early SEMI JOIN paired USING (draft) WHERE pick_number = 1 GROUP BY draft, pack_number
    HAVING min(card) < max(card)
)
GROUP BY draft
HAVING 2 * count(DISTINCT pack_number) > (SELECT count(*) FROM logged_rounds r WHERE r.draft = paired.draft);

UPDATE picks
SET position = (pick_number + pick_shift - 1) % 2 + 1, pick_number = (pick_number + pick_shift + 1) // 2 - pick_shift
FROM shifts
WHERE draft IN (FROM numbered_by_card);

CREATE TABLE shared_turns AS
SELECT draft, pack_number, pick_number
FROM picks
WHERE draft IN (SELECT draft FROM logged_rounds WHERE may_share_turns UNION FROM numbered_by_card)
GROUP BY ALL
HAVING count(*) > 1;

CREATE VIEW shared_rows AS
FROM picks SEMI JOIN shared_turns USING (draft, pack_number, pick_number);

CREATE VIEW lone_rows AS
FROM picks ANTI JOIN shared_turns USING (draft, pack_number, pick_number);

-- Rows that say the same are one, which remembers how many they were.
CREATE TABLE distinct_rows AS
SELECT *, count(*) OVER (PARTITION BY draft, pack_number, pick_number) AS cards_in_turn
FROM (
    SELECT
        draft, pack_number, pick_number, position, card, cards_offered, hash(list_sort(pack)) AS pack_hash,
        len(list_filter(pack, lambda offered: offered = card)) AS copies_offered,
        min(data_row) AS data_row, count(*) AS copies, bool_or(is_auto_pick) AS is_auto_pick
    FROM shared_rows
    GROUP BY ALL
);

-- A draft takes as many cards a pick as most of its turns have.
CREATE TABLE pick_sizes AS
SELECT draft, arg_max(cards_in_turn, [turns, cards_in_turn]) AS cards_per_pick
FROM (
    SELECT draft, cards_in_turn, sum(cards) / cards_in_turn AS turns
    FROM (
        SELECT draft, cards_in_turn, 1 AS cards FROM distinct_rows
        UNION ALL
        SELECT draft, 1, count(*) FROM lone_rows GROUP BY draft
    )
    GROUP BY draft, cards_in_turn
)
GROUP BY draft;

-- In Pick-Two, a turn's equal rows are two cards if the pack has two copies. The card from the larger pack was
-- taken first. Failing that, `position` gives the order if it counts the turn's cards, and otherwise the rows do.
CREATE TABLE shared_picks AS
WITH cards AS (
    SELECT
        *,
        unnest(range(if(cards_in_turn = 1 AND position IS NULL, least(copies, copies_offered, cards_per_pick), 1))) AS copy,
        min(position) OVER one_turn = 1 AND max(position) OVER one_turn = cards_in_turn AS has_positions
    FROM distinct_rows
    JOIN pick_sizes USING (draft)
    WINDOW one_turn AS (PARTITION BY draft, pack_number, pick_number)
)
SELECT
    data_row, draft, pack_number, pick_number, card, cards_offered, pack_hash, is_auto_pick,
    row_number() OVER in_order AS position,
    first_value(data_row) OVER in_order AS first_row,
    greatest(cards_per_pick, if(has_positions, cards_in_turn, 1)) AS most_cards
FROM cards
WINDOW in_order AS (
    PARTITION BY draft, pack_number, pick_number
    ORDER BY cards_offered DESC NULLS LAST, if(has_positions, position, NULL), data_row, copy
);
