-- What a run's report shows of each card in the skilled pod, in pick order.
SELECT
    skilled.*,
    cards.* EXCLUDE (set_code, card),
    card_stats.apn, card_stats.apn_se, card_stats.apn_adjusted, card_stats.apn_adjusted_se,
    card_stats.wheel_rate, card_stats.times_passed_early,
    coalesce(card_stats.times_picked, 0) AS logged_picks,
    coalesce(skilled.human_alsa, card_stats.alsa) AS alsa,  -- an early run kept none
    won.* EXCLUDE (set_code, card),
    coalesce(earlier_ratings, []) AS earlier_ratings,
    coalesce(weekly_apns, []) AS weekly_apns,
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
    SELECT set_code, card, list(rating ORDER BY started_at) AS earlier_ratings
    FROM run_ratings
    JOIN (
        SELECT run_id, started_at
        FROM runs
        WHERE set_code = $set_code AND status IN ('published', 'forced')
            AND started_at < (SELECT started_at FROM runs WHERE run_id = $run_id)
        ORDER BY started_at DESC
        LIMIT 5
    ) USING (run_id)
    WHERE pod_type = 'skilled'
    GROUP BY ALL
) USING (set_code, card)
LEFT JOIN (
    SELECT set_code, card, list(apn ORDER BY week_start)[-6:] AS weekly_apns FROM weekly_card_stats WHERE set_code = $set_code GROUP BY ALL
) USING (set_code, card)
LEFT JOIN cards USING (set_code, card)
LEFT JOIN card_stats USING (set_code, card)
LEFT JOIN (
    FROM card_win_rates
    ANTI JOIN (FROM cards WHERE type_line LIKE 'Basic %Land%') USING (set_code, card)  -- in every deck, so say nothing
    WHERE games_in_hand > 0
) AS won USING (set_code, card)
ORDER BY coalesce(skilled.pick_score, -skilled.bot_apn, skilled.rating) DESC, card;
