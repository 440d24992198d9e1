-- The sets with unknown cards, and the most picked of those cards.
SELECT
    set_code,
    count(*) AS cards,
    list(card ORDER BY times_picked DESC, card)[:2] AS examples,
    bool_or(card LIKE 'Arena card %') AS has_arena_ids
FROM unknown_cards
GROUP BY set_code
ORDER BY sum(times_picked) DESC, set_code;
