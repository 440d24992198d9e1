-- What a set's report shows of each card, beside its rating in an earlier run.
SELECT
    card, rarity, colors, mana_cost, mana_value, type_line, oracle_text, power, toughness,
    apn, apn_adjusted, alsa, wheel_rate, earlier_rating, earlier_human_apn
FROM cards
LEFT JOIN card_stats USING (set_code, card)
LEFT JOIN (
    SELECT card, rating AS earlier_rating, human_apn AS earlier_human_apn
    FROM rating_history
    WHERE run_id = $earlier_run_id AND pod_type = 'skilled'
) USING (card)
WHERE set_code = $set_code;
