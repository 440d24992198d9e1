-- Games and wins with each card in hand, and with it left unseen in the deck. All players count.
-- They are counted by copies, as 17Lands counts them; a game is one trial, however many copies it held.
CREATE OR REPLACE TABLE card_games AS
WITH decided AS NOT MATERIALIZED (
    SELECT set_code, is_win, deck, tutored, list_concat(opening_hand, drawn) AS hand FROM games WHERE is_win IS NOT NULL
),
copies AS (
    SELECT set_code, is_win, 'hand' AS zone, unnest(hand) AS spelling_id FROM decided
    UNION ALL
    SELECT set_code, is_win, 'deck', unnest(deck) FROM decided
    UNION ALL
    SELECT set_code, is_win, 'tutored', unnest(tutored) FROM decided
    UNION ALL
    SELECT set_code, is_win, 'hand, once', unnest(list_distinct(hand)) FROM decided
    UNION ALL
    SELECT set_code, is_win, 'deck, once', unnest(list_distinct(deck)) FROM decided
),
outcomes AS (
    SELECT
        set_code,
        card,
        is_win,
        coalesce(sum(n) FILTER (zone = 'hand'), 0) AS in_hand,
        greatest(sum(n * CASE WHEN zone = 'deck' THEN 1 WHEN zone IN ('hand', 'tutored') THEN -1 ELSE 0 END), 0) AS unseen,
        coalesce(sum(n) FILTER (zone = 'hand, once'), 0) AS hands,
        coalesce(sum(n) FILTER (zone = 'deck, once'), 0) AS decks
    FROM (SELECT *, count(*) AS n FROM copies GROUP BY set_code, is_win, zone, spelling_id)
    JOIN spelling_cards USING (spelling_id)
    GROUP BY ALL
)
SELECT
    set_code,
    card,
    sum(in_hand)::BIGINT AS games_in_hand,
    sum(in_hand * is_win::INTEGER)::BIGINT AS wins_in_hand,
    sum(hands)::BIGINT AS trials_in_hand,
    sum(unseen)::BIGINT AS games_not_seen,
    sum(unseen * is_win::INTEGER)::BIGINT AS wins_not_seen,
    least(sum(unseen), sum(decks))::BIGINT AS trials_not_seen
FROM outcomes
GROUP BY ALL
ORDER BY ALL;
