-- A pair that cannot cast a card has no value for it.
UPDATE run_pair_values v
SET value = NULL, value_se = NULL, pick_score = NULL
FROM castability c
WHERE c.set_code = v.set_code AND c.card = v.card AND c.pair = v.pair AND NOT c.is_castable;
