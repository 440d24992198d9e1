-- Each card's win rate in hand (GIH WR) and its improvement in hand (IIH), with 95% intervals.
-- The improvement's is Newcombe's, which joins the Wilson intervals of its two rates.
CREATE VIEW card_win_rates AS
WITH rates AS (
    SELECT
        *,
        wins_in_hand / nullif(games_in_hand, 0) AS gih_wr,
        wins_not_seen / nullif(games_not_seen, 0) AS gns_wr
    FROM card_games
),
bounds AS (
    SELECT
        *,
        wilson(gih_wr, trials_in_hand, -1) AS gih_wr_low,
        wilson(gih_wr, trials_in_hand, 1) AS gih_wr_high,
        wilson(gns_wr, trials_not_seen, -1) AS gns_wr_low,
        wilson(gns_wr, trials_not_seen, 1) AS gns_wr_high,
        gih_wr - gns_wr AS iih
    FROM rates
)
SELECT
    set_code,
    card,
    games_in_hand,
    gih_wr,
    gih_wr_low,
    gih_wr_high,
    games_not_seen,
    gns_wr,
    iih,
    iih - sqrt((gih_wr - gih_wr_low) ** 2 + (gns_wr_high - gns_wr) ** 2) AS iih_low,
    iih + sqrt((gih_wr_high - gih_wr) ** 2 + (gns_wr - gns_wr_low) ** 2) AS iih_high
FROM bounds;
