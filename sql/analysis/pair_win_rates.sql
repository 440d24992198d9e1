-- Each pair's game win rate, splashes included, with a 95% interval.
-- One draft's games share a deck and a pilot, so they count as fewer trials if they vary more than chance would.
CREATE VIEW pair_win_rates AS
WITH own_scores AS (
    SELECT set_code, main_colors AS pair, count(*) AS played, count(*) FILTER (is_win) AS won
    FROM games
    WHERE length(main_colors) = 2 AND is_win IS NOT NULL
    GROUP BY set_code, main_colors, draft_id
),
scores AS (
    FROM own_scores
    UNION ALL
    SELECT s.set_code, pair, played, won FROM own_scores JOIN set_settings s ON s.drafts_from = own_scores.set_code
),
rated AS (
    SELECT *, sum(won) OVER pairs / sum(played) OVER pairs AS rate
    FROM scores
    WINDOW pairs AS (PARTITION BY set_code, pair)
),
totals AS (
    SELECT
        set_code,
        pair,
        rate AS game_win_rate,
        count(*) AS decks,
        sum(played)::BIGINT AS games_played,
        sum(played) / greatest(sum((won - rate * played) ** 2) / nullif(sum(played) * rate * (1 - rate), 0), 1) AS trials
    FROM rated
    GROUP BY set_code, pair, rate
)
SELECT
    set_code,
    pair,
    decks,
    games_played,
    game_win_rate,
    wilson(game_win_rate, trials, -1) AS game_win_rate_low,
    wilson(game_win_rate, trials, 1) AS game_win_rate_high
FROM totals;
