-- Each pair's pick order: the cards that it can cast, best first. A run from before pick scores has values.
SELECT pair, card, coalesce(pick_score, value) AS score, value_se AS score_se, gain, times_picked, apn, apn_se
FROM pair_values
WHERE set_code = $set_code AND is_castable AND value IS NOT NULL
ORDER BY pair, score DESC, card;
