-- The rules of each draft in `stale_drafts`: as its log states them, or else as its picks show them.
WITH picks AS MATERIALIZED (
    FROM draft_picks SEMI JOIN stale_drafts USING (draft_key)
),
round_counts AS MATERIALIZED (
    SELECT
        draft_key, pack_number, count(*) AS picks, count(len(pack_spellings)) AS packs_seen,
        max(position) AS cards_per_pick, max(pick_number) AS last_pick, max(spelling_id) AS last_spelling_id
    FROM picks
    GROUP BY draft_key, pack_number
),
counted AS MATERIALIZED (
    SELECT
        draft_key, picks, last_pick, logged.pack_size, logged.pod_size,
        greatest(logged.cards_per_pick, seen.cards_per_pick) AS cards_per_pick,
        greatest(coalesce(logged.rounds, 3), seen.rounds) AS rounds,
        coalesce(cards_left, 0) AS cards_left,
        coalesce(pod_size, if(greatest(logged.cards_per_pick, seen.cards_per_pick) > 1, 4, 8)) AS usual_pod
    FROM draft_metadata logged
    JOIN (
        SELECT
            draft_key, sum(picks) AS picks, max(last_pick) AS last_pick,
            max(cards_per_pick) AS cards_per_pick, max(pack_number) AS rounds
        FROM round_counts
        GROUP BY draft_key
    ) seen USING (draft_key)
),
pack_sizes AS (
    SELECT draft_key, arg_max(size, [votes, size]) AS voted_size
    FROM (
        SELECT draft_key, len(pack_spellings) + (pick_number - 1)::BIGINT * cards_per_pick AS size, count(*) AS votes
        FROM picks
        JOIN counted USING (draft_key)
        WHERE pack_size IS NULL AND pack_spellings IS NOT NULL
        GROUP BY ALL
    )
    GROUP BY draft_key
),
-- Where a log gives no pod size and a pack did not first come round after the usual number of picks,
-- the pod's size is the number of picks after which its packs do come round.
probes AS (
    SELECT
        draft_key,
        any_value(pack_spellings) FILTER (pick_number = 2) AS passed,
        any_value(pack_spellings) FILTER (pick_number = 2 + usual_pod // 2) AS halfway,
        any_value(pack_spellings) FILTER (pick_number = 2 + usual_pod) AS wheeled
    FROM picks
    JOIN counted USING (draft_key)
    WHERE pod_size IS NULL AND pack_number = 1 AND pick_number IN (2, 2 + usual_pod // 2, 2 + usual_pod)
    GROUP BY draft_key
),
doubted_packs AS MATERIALIZED (
    FROM picks
    SEMI JOIN (FROM probes WHERE list_has_all(passed, wheeled) IS NOT TRUE OR list_has_all(passed, halfway)) USING (draft_key)
    WHERE position = 1 AND len(pack_spellings) >= 3
),
wheels AS (
    SELECT draft_key, later.pick_number - earlier.pick_number AS gap
    FROM doubted_packs earlier
    JOIN doubted_packs later USING (draft_key, pack_number)
    WHERE earlier.pick_number <= 3 AND later.pick_number - earlier.pick_number >= 2
    GROUP BY ALL
    HAVING count(*) >= 2 AND avg(list_has_all(earlier.pack_spellings, later.pack_spellings)::INTEGER) >= 0.8
),
rules AS (
    SELECT
        draft_key,
        picks::INTEGER AS picks,
        coalesce(pack_size, voted_size, last_pick::INTEGER * cards_per_pick)::INTEGER AS pack_size,
        coalesce(gap, usual_pod)::INTEGER AS pod_size,
        cards_per_pick::INTEGER AS cards_per_pick,
        rounds::INTEGER AS rounds,
        cards_left::INTEGER AS cards_left
    FROM counted
    LEFT JOIN pack_sizes USING (draft_key)
    LEFT JOIN (SELECT draft_key, min(gap) AS gap FROM wheels GROUP BY draft_key) USING (draft_key)
)
SELECT
    rules.*,
    list(pack_number) FILTER (packs_seen = pack_size - cards_left) AS whole_rounds,
    max(last_spelling_id) AS last_spelling_id
FROM rules
JOIN round_counts USING (draft_key)
GROUP BY ALL;
