-- Each set with drafts or a list, and each second calibration: its shape, and what its cohort is made of.
CREATE OR REPLACE TABLE sets AS
SELECT
    s.set_code,
    s.is_cube,
    count(draft_key) AS drafts,
    count(*) FILTER (weight > 0 AND c.is_skilled) AS skilled_drafts,
    count(*) FILTER (weight > 0 AND NOT c.is_skilled) AS other_drafts,
    coalesce(max(weight) FILTER (NOT c.is_skilled), 0) AS other_weight,
    count(*) FILTER (NOT is_usual_shape AND coalesce(left_out_for, 'skill') = 'skill') AS odd_shaped_drafts,
    string_agg(DISTINCT source, ', ' ORDER BY source) FILTER (fit_weight > 0) AS sources,
    coalesce(max(c.pack_size) FILTER (is_usual_shape), max(s.pack_size)) AS pack_size,
    coalesce(max(c.pod_size) FILTER (is_usual_shape), max(s.pod_size)) AS pod_size,
    coalesce(max(c.rounds) FILTER (is_usual_shape), max(s.rounds)) AS rounds,
    coalesce(max(c.cards_per_pick) FILTER (is_usual_shape), max(s.cards_per_pick)) AS cards_per_pick,
    max(c.cards_left) FILTER (is_usual_shape) AS cards_left,
    count(*) FILTER (fit_weight > 0) AS counted_drafts,
    count(left_out_for) AS left_out_drafts,
    drafts_from
FROM set_settings s
LEFT JOIN set_drafts c USING (set_key)
LEFT JOIN (SELECT draft_key, source FROM drafts) USING (draft_key)
GROUP BY s.set_code, s.is_cube, drafts_from
ORDER BY s.set_code;
