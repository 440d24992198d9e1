-- For each pool in `stale_drafts`, the pairs in which most of its coloured spells are castable. Ties are split.
WITH counts AS (
    SELECT draft_key, pair, count(*) AS castable
    FROM draft_picks
    SEMI JOIN stale_drafts USING (draft_key)
    JOIN draft_sets USING (draft_key)
    JOIN (SELECT set_key, spelling_id, unnest(castable_in) AS pair FROM set_spells) USING (set_key, spelling_id)
    GROUP BY draft_key, pair
),
best AS (
    FROM counts SEMI JOIN (SELECT draft_key, max(castable) AS castable FROM counts GROUP BY draft_key) USING (draft_key, castable)
)
SELECT draft_key, pair::VARCHAR AS pair, 1 / count(*) OVER (PARTITION BY draft_key) AS share
FROM best;
