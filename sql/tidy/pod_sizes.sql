-- Where a log gives no pod size and a pack did not first come round after the usual number of picks,
-- the pod's size is the number of picks after which its packs do come round.
UPDATE shapes
SET pod_size = found.pod_size
FROM (
    WITH probes AS (
        SELECT
            draft_key,
            any_value(pack_spellings) FILTER (pick_number = 2) AS passed,
            any_value(pack_spellings) FILTER (pick_number = 2 + pod_size // 2) AS halfway,
            any_value(pack_spellings) FILTER (pick_number = 2 + pod_size) AS wheeled
        FROM draft_picks
        JOIN shapes USING (draft_key)
        WHERE is_pod_assumed AND pack_number = 1 AND pick_number IN (2, 2 + pod_size // 2, 2 + pod_size)
        GROUP BY draft_key
    ),
    doubted AS (
        SELECT draft_key FROM probes WHERE list_has_all(passed, wheeled) IS NOT TRUE OR list_has_all(passed, halfway)
    ),
    packs AS MATERIALIZED (
        FROM draft_picks SEMI JOIN doubted USING (draft_key) WHERE position = 1 AND len(pack_spellings) >= 3
    ),
    gaps AS (
        SELECT draft_key, later.pick_number - earlier.pick_number AS gap
        FROM packs earlier
        JOIN packs later USING (draft_key, pack_number)
        WHERE earlier.pick_number <= 3 AND later.pick_number - earlier.pick_number >= 2
        GROUP BY ALL
        HAVING count(*) >= 2 AND avg(list_has_all(earlier.pack_spellings, later.pack_spellings)::INTEGER) >= 0.8
    )
    SELECT draft_key, min(gap) AS pod_size FROM gaps GROUP BY draft_key
) found
WHERE shapes.draft_key = found.draft_key;
