-- The rules of each draft: as its log states them, or else as its picks show them.
CREATE OR REPLACE TEMP TABLE shapes AS
WITH counted AS MATERIALIZED (
    SELECT
        draft_key, picks, last_pick, stated.pack_size, stated.pod_size,
        greatest(stated.cards_per_pick, seen.cards_per_pick) AS cards_per_pick,
        greatest(coalesce(stated.rounds, 3), seen.rounds) AS rounds,
        coalesce(cards_left, 0) AS cards_left
    FROM stated
    JOIN (
        SELECT
            draft_key, sum(picks) AS picks, max(last_pick) AS last_pick,
            max(cards_per_pick) AS cards_per_pick, max(pack_number) AS rounds
        FROM round_counts
        GROUP BY draft_key
    ) seen USING (draft_key)
),
pack_sizes AS (
    SELECT draft_key, arg_max(size, [votes, size]) AS pack_size
    FROM (
        SELECT draft_key, len(pack_spellings) + (pick_number - 1)::BIGINT * cards_per_pick AS size, count(*) AS votes
        FROM draft_picks
        JOIN counted USING (draft_key)
        WHERE pack_size IS NULL AND pack_spellings IS NOT NULL
        GROUP BY ALL
    )
    GROUP BY draft_key
)
SELECT
    draft_key,
    picks::INTEGER AS picks,
    coalesce(counted.pack_size, pack_sizes.pack_size, last_pick::INTEGER * cards_per_pick)::INTEGER AS pack_size,
    coalesce(pod_size, if(cards_per_pick > 1, 4, 8))::INTEGER AS pod_size,
    pod_size IS NULL AS is_pod_assumed,
    cards_per_pick::INTEGER AS cards_per_pick,
    rounds::INTEGER AS rounds,
    cards_left::INTEGER AS cards_left
FROM counted
LEFT JOIN pack_sizes USING (draft_key);
