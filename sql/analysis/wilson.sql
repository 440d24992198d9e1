-- Wilson's 95% bound on a rate seen in some trials: the lower with side -1, the upper with side 1.
CREATE OR REPLACE MACRO wilson(rate, trials, side) AS
(rate * trials + 1.920729 + side * 1.959964 * sqrt(rate * (1 - rate) * trials + 0.960365)) / (trials + 3.841459);
