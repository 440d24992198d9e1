-- The win rates of a set's cards. Basic lands are in every deck, and say nothing.
SELECT card_win_rates.* EXCLUDE (set_code)
FROM card_win_rates
ANTI JOIN (FROM cards WHERE type_line LIKE 'Basic %Land%') USING (set_code, card)
WHERE set_code = $set_code AND games_in_hand > 0;
