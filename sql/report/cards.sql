-- What a run's report shows of each card in the skilled pod, best first.
SELECT
    skilled.*,
    cards.* EXCLUDE (set_code, card),
    card_stats.apn, card_stats.apn_adjusted, card_stats.alsa, card_stats.wheel_rate,
    won.* EXCLUDE (set_code, card),
    pair_values,
    field.bot_apn AS seat_apn,
    field.bot_apn_se AS seat_apn_se,
    earlier.rating AS earlier_rating,
    earlier.human_apn AS earlier_human_apn,
    blend.games AS blend_games,
    blend.win_rate AS blend_win_rate,
    coalesce(blend.shift, 0) AS blend_shift
FROM (FROM run_ratings WHERE run_id = $run_id AND pod_type = 'skilled') AS skilled
LEFT JOIN (FROM run_ratings WHERE run_id = $run_id AND pod_type = 'field') AS field USING (set_code, card)
LEFT JOIN (FROM run_ratings WHERE run_id = $earlier_run_id AND pod_type = 'skilled') AS earlier USING (set_code, card)
LEFT JOIN (FROM blend WHERE run_id = $run_id) AS blend USING (set_code, card)
LEFT JOIN (
    SELECT card, map(list(pair), list(value)) AS pair_values FROM run_pair_values WHERE run_id = $run_id GROUP BY card
) USING (card)
LEFT JOIN cards USING (set_code, card)
LEFT JOIN card_stats USING (set_code, card)
LEFT JOIN (
    FROM card_win_rates
    ANTI JOIN (FROM cards WHERE type_line LIKE 'Basic %Land%') USING (set_code, card)  -- in every deck, so say nothing
    WHERE games_in_hand > 0
) AS won USING (set_code, card)
ORDER BY skilled.rating DESC, card;
