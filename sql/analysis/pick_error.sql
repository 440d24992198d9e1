-- The standard error of a mean pick number, from `n` effective picks with the given variance.
-- A few picks often agree by chance, so the variance of a typical card counts as two more picks.
CREATE OR REPLACE MACRO pick_error(n, variance, typical_variance) AS
sqrt((n * greatest(variance, 0) + 2 * typical_variance) / (n + 1) / n);

-- A pick number, moved to the nearest one that a pack has.
CREATE OR REPLACE MACRO in_pack(number, last_pick) AS
CASE WHEN number < 1 THEN 1 WHEN number > last_pick THEN last_pick ELSE number END;
