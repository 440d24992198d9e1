-- How much of each round was logged.
CREATE OR REPLACE TEMP TABLE round_counts AS
SELECT
    draft_key,
    pack_number,
    count(*) AS picks,
    count(len(pack_spellings)) AS packs_seen,
    max(position) AS cards_per_pick,
    max(pick_number) AS last_pick
FROM draft_picks
GROUP BY draft_key, pack_number;
