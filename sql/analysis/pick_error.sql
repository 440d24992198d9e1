-- The standard error of a mean pick number, from `n` effective picks with the given variance.
-- A few picks often agree by chance, so the variance of a typical card counts as two more picks.
CREATE OR REPLACE MACRO pick_error(n, variance, typical_variance) AS
sqrt((n * greatest(variance, 0) + 2 * typical_variance) / (n + 1) / n);
