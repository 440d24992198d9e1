-- For each set with drafts from a pick table: its drafts by skilled drafters, the others and their weight, and the
-- drafts that a filter or the screening leaves out.
WITH judged AS (
    SELECT c.set_code, c.is_skilled, fit_weight, is_usual_shape, source, games,
        coalesce(left_out_for, 'skill') = 'skill' AS is_admitted
    FROM set_drafts c
    JOIN drafts USING (draft_key)
)
SELECT
    set_code,
    min_games,
    min_win_rate,
    count(*) FILTER (is_admitted AND is_skilled) AS skilled,
    count(*) FILTER (is_admitted AND NOT is_skilled) AS others,
    count(*) FILTER (is_admitted AND NOT is_skilled AND games IS NULL) AS unknown,
    coalesce(max(fit_weight) FILTER (NOT is_skilled), 0) AS other_weight,
    count(*) FILTER (NOT is_admitted) AS left_out
FROM judged
JOIN set_settings USING (set_code)
GROUP BY ALL
HAVING bool_or(source = 'table')
ORDER BY set_code;
