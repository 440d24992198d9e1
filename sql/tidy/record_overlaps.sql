-- Pairs of records that saw the same pack at the same pick, or share an id, and how far their picks agree.
-- One record stands for all that have its pick list. Bulk records have ids and are many, so only
-- their second picks are looked at, and never within one source.
-- A few picks that differ between two versions of one log are
-- corrections, and so do not count.
WITH lists AS (
    SELECT pick_list_id, min(record_id) AS record_id, bool_and(is_bulk) AS is_bulk, min(source) AS source
    FROM live_records
    GROUP BY pick_list_id
),
packs_seen AS (
    SELECT pick_list_id, is_bulk, source, hash(
        pack_number,
        pick_number,
        list_sort(list_select((SELECT list(card_id ORDER BY spelling_id) FROM spelling_cards), pack_spellings))
    ) AS pack_hash
    FROM (
        FROM listed_picks JOIN lists USING (pick_list_id) WHERE is_bulk AND pick_number = 2
        UNION ALL
        FROM listed_picks JOIN lists USING (pick_list_id) WHERE NOT is_bulk
    )
    WHERE len(pack_spellings) >= 5
),
telling_packs AS (
    FROM packs_seen
    SEMI JOIN (
        SELECT pack_hash FROM packs_seen GROUP BY pack_hash HAVING count(*) BETWEEN 2 AND 200
    ) USING (pack_hash)
),
candidates AS (
    SELECT a.pick_list_id AS one, b.pick_list_id AS other
    FROM telling_packs a
    JOIN telling_packs b USING (pack_hash)
    WHERE a.pick_list_id < b.pick_list_id AND NOT (a.is_bulk AND b.is_bulk AND a.source = b.source)
    UNION
    SELECT a.pick_list_id, b.pick_list_id
    FROM live_records a
    JOIN live_records b USING (source, source_id)
    WHERE a.pick_list_id < b.pick_list_id AND NOT a.is_bulk
),
taken AS (
    SELECT pick_list_id, pack_number, pick_number, list(card_id) AS cards
    FROM listed_picks
    JOIN spelling_cards USING (spelling_id)
    WHERE pick_list_id IN (SELECT unnest([one, other]) FROM candidates)
    GROUP BY ALL
),
compared AS (
    SELECT
        one,
        other,
        count(*) AS shared,
        count(*) FILTER (NOT list_has_all(a.cards, b.cards) AND NOT list_has_all(b.cards, a.cards)) AS differing
    FROM candidates
    JOIN taken a ON a.pick_list_id = one
    JOIN taken b ON (b.pick_list_id, b.pack_number, b.pick_number) = (other, a.pack_number, a.pick_number)
    GROUP BY one, other
),
corrections AS (
    SELECT one, other
    FROM compared
    JOIN live_records a ON a.pick_list_id = one
    JOIN live_records b ON b.pick_list_id = other
    WHERE differing <= shared / 2 AND a.file_id <> b.file_id AND list_has_any(a.locations, b.locations)
)
SELECT
    a.record_id, b.record_id, coalesce(shared, 0) AS shared,
    if((one, other) IN (FROM corrections), 0, coalesce(differing, 0)) AS differing
FROM candidates
LEFT JOIN compared USING (one, other)
JOIN lists a ON a.pick_list_id = one
JOIN lists b ON b.pick_list_id = other
ORDER BY shared DESC, a.record_id, b.record_id;
