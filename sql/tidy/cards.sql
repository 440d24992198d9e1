-- The cards of each set: those of its drafts and its list or, before it has either, those of its boosters.
-- Rules come from the newest of the fullest card files, and rarity from the printing likeliest to be in the set's packs.
CREATE OR REPLACE TABLE cards AS
WITH listed AS MATERIALIZED (
    SELECT
        * REPLACE (first_value(rarity) OVER (
            PARTITION BY source, name, printing_set, collector_number, arena_id ORDER BY file_id DESC, rarity
        ) AS rarity),
        list_position(['scryfall', 'mtgjson', 'log', '17lands'], source) AS source_rank,
        name LIKE 'A-%' OR (source = '17lands' AND NOT is_booster) AS is_variant
    FROM live_printings
    JOIN printing_cards USING (name)
    LEFT JOIN (SELECT file_id, set_code AS file_set FROM file_sets) USING (file_id)
),
boosters AS (
    -- Card files mark no booster cards in a set that is not yet out.
    SELECT printing_set AS set_code, card
    FROM listed
    WHERE source <> 'log' AND printing_set <> '' AND printing_set = coalesce(file_set, printing_set)
    QUALIFY is_booster OR (NOT is_variant AND NOT bool_or(is_booster IS TRUE) OVER (PARTITION BY printing_set, source))
    UNION
    SELECT file_set, card FROM listed WHERE printing_set <> file_set AND NOT is_variant
),
members AS MATERIALIZED (
    SELECT set_code, card FROM set_spellings
    UNION
    FROM boosters ANTI JOIN draft_sets USING (set_code) ANTI JOIN cube_lists USING (set_code)
),
candidates AS (
    SELECT
        *,
        (set_code, arena_id) IN (
            SELECT set_code, arena_id FROM set_spellings JOIN spellings USING (spelling_id) WHERE arena_id IS NOT NULL
        ) IS TRUE AS is_seen,
        count(DISTINCT card) OVER (PARTITION BY set_code, printing_set) AS cards_from_its_set
    FROM (
        FROM (SELECT DISTINCT set_code, card FROM set_spellings) JOIN listed USING (card)
        UNION ALL BY NAME
        FROM (SELECT coalesce(file_set, printing_set) AS set_code, * FROM listed) ANTI JOIN draft_sets USING (set_code)
    )
),
in_packs AS (
    SELECT set_code, card, rarity, printing_set, collector_number
    FROM candidates
    QUALIFY row_number() OVER (
        PARTITION BY set_code, card
        ORDER BY
            is_variant AND NOT is_seen,
            NOT list_contains(string_split(set_code, '-'), printing_set),
            NOT is_seen,
            file_set IS DISTINCT FROM set_code,
            cards_from_its_set DESC,
            source_rank,
            is_booster IS NOT TRUE,
            file_id DESC,
            length(collector_number), collector_number, printing_set, rarity
    ) = 1
),
rules AS (
    SELECT
        card, colors, mana_cost, mana_value, type_line, oracle_text, oracle_id, full_name,
        color_identity, produced_mana, power, toughness
    FROM listed
    SEMI JOIN members USING (card)
    QUALIFY row_number() OVER (
        PARTITION BY card
        ORDER BY
            type_line = '', name LIKE 'A-%', source_rank, is_variant, name <> card,
            source = 'log' AND mana_cost = '', file_id DESC, oracle_id = '',
            length(oracle_text) DESC, oracle_text, produced_mana DESC, power DESC, toughness, type_line,
            mana_cost DESC, mana_value DESC, colors, color_identity, oracle_id, full_name
    ) = 1
)
SELECT
    set_code, card, rarity, colors, mana_cost, mana_value, type_line, printing_set,
    nullif(oracle_id, '') AS oracle_id,
    oracle_text, collector_number, full_name, color_identity, produced_mana, power, toughness,
    coalesce(type_line <> '', false) AS is_known
FROM members
LEFT JOIN in_packs USING (set_code, card)
LEFT JOIN rules USING (card)
ORDER BY set_code, card;
