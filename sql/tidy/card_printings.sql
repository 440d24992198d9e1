-- Each printing with its card and its source's rank.
-- `file_set` is the set that its card file is mostly of. That file's other cards are taken for guests in the set's packs.
CREATE OR REPLACE VIEW card_printings AS
WITH file_sets AS (
    SELECT file_id, printing_set AS file_set
    FROM live_printings
    WHERE source NOT IN ('log', 'custom')
    GROUP BY file_id, printing_set
    QUALIFY count(*) > 0.6 * sum(count(*)) OVER (PARTITION BY file_id)
)
SELECT
    * REPLACE (
        first_value(rarity) OVER (
            PARTITION BY source, name, printing_set, collector_number, arena_id, if(source = 'custom', file_id, 0)
            ORDER BY rarity = '', file_id DESC, rarity
        ) AS rarity,
        is_joke IS TRUE AS is_joke,
        is_deck_only IS TRUE AS is_deck_only
    ),
    list_position(['custom', 'scryfall', 'mtgjson', 'log', '17lands'], source) AS source_rank,
    name LIKE 'A-%' AS is_alchemy,
    is_alchemy OR (source = '17lands' AND NOT is_booster) AS is_variant
FROM live_printings
JOIN printing_cards USING (name)
LEFT JOIN file_sets USING (file_id);
