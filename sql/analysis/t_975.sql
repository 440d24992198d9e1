-- The 97.5% point of Student's t, by the Cornish-Fisher expansion: within 1% from 2 degrees of freedom.
CREATE OR REPLACE MACRO t_975(df) AS
1.959964 + 2.372271 / df + 2.822499 / df ** 2 + 2.555850 / df ** 3 + 1.589534 / df ** 4;
