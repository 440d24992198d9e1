-- Each set with drafts: its usual shape, and what its cohort is made of.
CREATE OR REPLACE TABLE sets AS
SELECT
    d.set_code,
    bool_or(is_cube) AS is_cube,
    count(*) AS drafts,
    count(*) FILTER (weight > 0 AND c.is_skilled) AS skilled_drafts,
    count(*) FILTER (weight > 0 AND NOT c.is_skilled) AS other_drafts,
    coalesce(max(weight) FILTER (NOT c.is_skilled), 0) AS other_weight,
    count(*) FILTER (NOT is_usual_shape) AS odd_shaped_drafts,
    string_agg(DISTINCT source, ', ' ORDER BY source) FILTER (weight > 0) AS sources,
    max(c.pack_size) FILTER (is_usual_shape) AS pack_size,
    max(c.pod_size) FILTER (is_usual_shape) AS pod_size,
    max(c.rounds) FILTER (is_usual_shape) AS rounds,
    max(c.cards_per_pick) FILTER (is_usual_shape) AS cards_per_pick,
    max(c.cards_left) FILTER (is_usual_shape) AS cards_left
FROM drafts d
LEFT JOIN cohort c USING (draft_key)
GROUP BY d.set_code
ORDER BY d.set_code;
