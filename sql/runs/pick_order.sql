-- A set's cards, best first: for the first pick or, with a pair, those that the pair can cast.
--     FROM pick_order('DSK', pair := 'WB')
-- A run from before pick scores is ordered by its bots' APN, and in a pair by value.
-- It reads tables and no views, since DuckDB would confuse a view's columns with the parameters.
CREATE MACRO pick_order(set_code, pair := NULL) AS TABLE
WITH wanted AS (
    SELECT upper(set_code) AS code, upper(nullif(trim(pair), '')) AS letters
),
live AS (
    SELECT code, letters, l.run_id FROM wanted LEFT JOIN live_runs l ON l.set_code = code
),
scored AS (
    SELECT
        code, r.card, r.pick_score, r.pick_score_se, s.times_picked, s.apn, s.apn_se,
        coalesce(r.pick_score, -r.bot_apn, r.rating) AS sort_key
    FROM live
    JOIN run_ratings r ON r.run_id = live.run_id AND r.pod_type = 'skilled' AND letters IS NULL
    LEFT JOIN cohort_card_stats s ON s.set_code = code AND s.card = r.card
    UNION ALL
    SELECT code, v.card, v.pick_score, v.value_se, s.times_picked, s.apn, s.apn_se, coalesce(v.pick_score, v.value)
    FROM live
    JOIN run_pair_values v ON v.run_id = live.run_id AND v.pair IN (letters, reverse(letters))
    JOIN castability c ON c.set_code = code AND c.card = v.card AND c.pair = v.pair AND c.is_castable
    LEFT JOIN pair_stats s ON s.set_code = code AND s.card = v.card AND s.pair = v.pair
)
SELECT
    row_number() OVER (ORDER BY sort_key DESC, scored.card) AS rank,
    scored.card, c.colors, c.rarity, pick_score, pick_score_se, coalesce(times_picked, 0) AS times_picked, apn, apn_se
FROM scored
LEFT JOIN cards c ON c.set_code = code AND c.card = scored.card
UNION ALL BY NAME
SELECT NULL::VARCHAR AS card
FROM live
WHERE CASE
    WHEN run_id IS NULL THEN error(coalesce(code, 'NULL') || ' has no ratings. live_runs lists the sets that have.')
    WHEN NOT regexp_full_match(letters, '[WUBRG]{2}') OR letters = reverse(letters)
        THEN error(letters || ' is not a pair. Give two of W, U, B, R and G, such as WB.')
    ELSE false
END
ORDER BY rank;

-- How much each pair is drafted, beside how well it does and how many good cards it has.
CREATE VIEW pair_demand AS
WITH demand AS (
    SELECT
        set_code, pair, sum(drafts) AS drafts, sum(sum(drafts)) OVER (PARTITION BY set_code) AS total_drafts,
        sum(matches) AS matches, sum(matches * event_win_rate) / nullif(sum(matches), 0) AS event_win_rate
    FROM pair_shares
    GROUP BY set_code, pair
),
-- A seat takes about its share of each card that a pod opens, so the cohort's picks stand for the packs.
spells AS (
    SELECT
        set_code, pair, value, card_stats.times_picked / (skilled_drafts + other_drafts) * pod_size AS copies,
        median(value) OVER (PARTITION BY set_code) AS typical_value
    FROM pair_values
    JOIN card_stats USING (set_code, card)
    JOIN cards USING (set_code, card)
    JOIN sets USING (set_code)
    WHERE is_castable AND colors <> '' AND card_stats.times_picked > 0
),
depths AS (
    SELECT set_code, pair, sum(copies) FILTER (value > typical_value) AS depth FROM spells GROUP BY ALL
)
SELECT
    set_code, pair, drafts, drafts / total_drafts AS share,
    games_played, game_win_rate, matches, event_win_rate, depth,
    rank() OVER (PARTITION BY set_code ORDER BY drafts DESC) AS share_rank,
    CASE WHEN coalesce(game_win_rate, event_win_rate) IS NOT NULL THEN
        rank() OVER (PARTITION BY set_code ORDER BY game_win_rate DESC NULLS LAST, event_win_rate DESC NULLS LAST)
    END AS win_rate_rank,
    share / (depth / sum(depth) OVER (PARTITION BY set_code)) AS share_for_depth
FROM demand
LEFT JOIN pair_win_rates USING (set_code, pair)
LEFT JOIN depths USING (set_code, pair);
