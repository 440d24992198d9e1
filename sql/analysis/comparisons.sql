-- The picks that humans chose, in drafts of any shape. `scaled_pick` stretches each pack to the length of the set's own.
CREATE VIEW human_picks AS
SELECT
    s.set_code, card, pick_number,
    1 + (pick_number - 1) * (ceil((sets.pack_size - sets.cards_left) / sets.cards_per_pick) - 1)
        / greatest(ceil((d.pack_size - d.cards_left) / d.cards_per_pick) - 1, 1) AS scaled_pick,
    source, games, win_rate
FROM draft_picks
JOIN admitted_drafts d USING (draft_key)
JOIN set_settings s ON s.source_key = d.set_key
JOIN sets ON sets.set_code = s.set_code
JOIN spelling_cards USING (spelling_id)
WHERE (s.include_bot_drafts OR NOT is_against_bots) AND NOT is_auto_pick;

-- One side's APN against another's, by card. Both arguments are conditions on the columns of `human_picks`.
--     FROM apn_gaps(set_code = 'DSK', source = 'mtgo')
CREATE MACRO apn_gaps(is_compared, is_first_side) AS TABLE
WITH sides AS (
    SELECT
        set_code, card, is_first_side AS is_first,
        count(*) AS n, avg(scaled_pick) AS apn, var_pop(scaled_pick) AS variance
    FROM human_picks
    WHERE is_compared
    GROUP BY ALL
),
errors AS MATERIALIZED (
    SELECT *, pick_error(n, variance, sum(n * variance) OVER one_set / sum(n) OVER one_set) AS se
    FROM sides
    WINDOW one_set AS (PARTITION BY set_code)
)
SELECT
    set_code, card, one.n AS first_picks, one.apn AS first_apn, other.n AS second_picks, other.apn AS second_apn,
    one.apn - other.apn AS apn_gap, sqrt(one.se ** 2 + other.se ** 2) AS apn_gap_se
FROM (FROM errors WHERE is_first) one
JOIN (FROM errors WHERE NOT is_first) other USING (set_code, card);

-- Skilled drafters against the rest, by card. Drafters of unknown skill are on neither side.
--     FROM skill_comparison('DSK', min_games := 100, min_win_rate := 0.6)
CREATE MACRO skill_comparison(for_set, min_games := 100, min_win_rate := 0.6) AS TABLE
SELECT
    set_code, card, first_picks AS skilled_picks, first_apn AS skilled_apn,
    second_picks AS other_picks, second_apn AS other_apn, apn_gap, apn_gap_se
FROM apn_gaps(
    set_code = upper(for_set) AND games IS NOT NULL AND win_rate IS NOT NULL,
    games >= min_games AND win_rate >= min_win_rate
)
UNION ALL BY NAME
FROM require_columns(for_set, true, false)
ORDER BY apn_gap, card;

-- Arena, which 17Lands records too, against MTGO, by card.
CREATE VIEW platform_cards AS
SELECT
    set_code, card, first_picks AS arena_picks, first_apn AS arena_apn,
    second_picks AS mtgo_picks, second_apn AS mtgo_apn, apn_gap, apn_gap_se
FROM apn_gaps(source IN ('17lands', 'arena', 'mtgo'), source <> 'mtgo');

-- And by pair. The error is Agresti and Caffo's, which holds for a share of 0.
CREATE VIEW platform_pairs AS
WITH counts AS (
    SELECT
        set_code, pair,
        coalesce(sum(drafts) FILTER (source IN ('17lands', 'arena')), 0) AS arena_drafts,
        coalesce(sum(drafts) FILTER (source = 'mtgo'), 0) AS mtgo_drafts
    FROM pair_shares
    GROUP BY ALL
),
totals AS (
    SELECT
        *, sum(arena_drafts) OVER one_set AS arena_total, sum(mtgo_drafts) OVER one_set AS mtgo_total,
        (arena_drafts + 1) / (arena_total + 2) AS a, (mtgo_drafts + 1) / (mtgo_total + 2) AS m
    FROM counts
    WINDOW one_set AS (PARTITION BY set_code)
)
SELECT
    set_code, pair, arena_drafts, arena_drafts / arena_total AS arena_share, mtgo_drafts, mtgo_drafts / mtgo_total AS mtgo_share,
    arena_share - mtgo_share AS share_gap,
    sqrt(a * (1 - a) / (arena_total + 2) + m * (1 - m) / (mtgo_total + 2)) AS share_gap_se
FROM totals
WHERE least(arena_total, mtgo_total) > 0;
