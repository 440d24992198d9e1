-- The one order of sources for a card's facts, which docs/formats.md puts into words.
-- `members` names a table of set_code and card, and each of its rows is given with its facts.
CREATE OR REPLACE MACRO card_facts(members) AS TABLE
WITH named AS MATERIALIZED (
    SELECT
        set_code, card,
        if(EXISTS (FROM files WHERE cube_name = set_code), [set_code], string_split(set_code, '-')) AS own_sets
    FROM query_table(members)
),
printed AS MATERIALIZED (
    SELECT *, hash(oracle_id, is_joke, is_alchemy, source = 'log') AS identity
    FROM card_printings
    SEMI JOIN named USING (card)
    WHERE source <> 'custom'
),
-- Reprints mostly say the same, and are one version.
versions AS MATERIALIZED (
    SELECT
        * EXCLUDE (rarity, printing_set, collector_number, arena_id, is_booster, is_deck_only, printed_name, file_set),
        list(DISTINCT printing_set) AS printing_sets
    FROM printed
    GROUP BY ALL
),
-- Two cards can have one name. The set's own printing says which is meant, and else a real card comes before a joke.
meant AS (
    SELECT set_code, card, oracle_id, is_joke
    FROM named
    JOIN versions USING (card)
    QUALIFY row_number() OVER (
        PARTITION BY set_code, card
        ORDER BY
            type_line = '', is_alchemy, source = 'log', NOT list_has_any(own_sets, printing_sets), is_joke,
            source_rank, is_variant, name <> card, file_id DESC, oracle_id = '', oracle_id
    ) = 1
),
identities AS MATERIALIZED (
    SELECT DISTINCT set_code, card, identity
    FROM meant
    JOIN versions other USING (card)
    WHERE CASE
        WHEN other.is_alchemy THEN true
        WHEN other.oracle_id <> '' AND meant.oracle_id <> '' THEN other.oracle_id = meant.oracle_id
        ELSE other.is_joke = meant.is_joke OR other.source = 'log'
    END
),
ranked AS (
    SELECT
        *,
        mana_cost <> '' OR type_line LIKE '%Land%' AS has_cost,
        row_number() OVER (
            PARTITION BY set_code, card
            ORDER BY
                source_rank, is_variant, name <> card, full_name NOT LIKE '% // %', file_id DESC, oracle_id = '',
                oracle_text, produced_mana DESC, power DESC, toughness, type_line,
                mana_cost DESC, mana_value DESC, colors, color_identity, oracle_id, full_name,
                layout, loyalty, defense, back_face
        ) AS rank
    FROM identities
    JOIN versions USING (card, identity)
    QUALIFY NOT is_alchemy OR bool_and(is_alchemy OR type_line = '') OVER (PARTITION BY set_code, card)
),
-- Each fact comes from the first source that gives it. A source that gives a cost gives the colours, even if none.
rules AS MATERIALIZED (
    SELECT
        set_code, card,
        first(colors ORDER BY NOT (has_cost OR colors <> ''), rank) AS colors,
        first(mana_cost ORDER BY mana_cost = '', rank) AS mana_cost,
        first(mana_value ORDER BY NOT (has_cost OR mana_value > 0), rank) AS mana_value,
        first(type_line ORDER BY type_line = '', rank) AS type_line,
        first(oracle_text ORDER BY trim(oracle_text, '/' || chr(10)) = '', rank) AS oracle_text,
        first(oracle_id ORDER BY oracle_id = '', rank) AS oracle_id,
        first(full_name ORDER BY full_name NOT LIKE '% // %', rank) AS full_name,
        first(color_identity ORDER BY source = 'log', color_identity = '', rank) AS color_identity,
        first(produced_mana ORDER BY produced_mana = '', rank) AS produced_mana,
        first(power ORDER BY power = '', rank) AS power,
        first(toughness ORDER BY toughness = '', rank) AS toughness,
        any_value(layout ORDER BY rank) AS layout,
        any_value(loyalty ORDER BY rank) AS loyalty,
        any_value(defense ORDER BY rank) AS defense,
        any_value(back_face ORDER BY rank) AS back_face
    FROM ranked
    GROUP BY set_code, card
),
-- A set with no logs and no list has its own printings. Any other card can be a guest, in any printing.
own_printings AS MATERIALIZED (
    SELECT coalesce(file_set, printing_set) AS set_code, * FROM printed
),
candidates AS (
    SELECT
        *,
        (set_code, arena_id) IN (
            SELECT set_code, arena_id FROM set_spellings JOIN spellings USING (spelling_id) WHERE arena_id IS NOT NULL
        ) IS TRUE AS is_seen,
        count(DISTINCT card) OVER (PARTITION BY set_code, printing_set) AS cards_from_its_set
    FROM (
        FROM named JOIN own_printings USING (set_code, card) ANTI JOIN set_spellings USING (set_code)
        UNION ALL BY NAME
        FROM (FROM named SEMI JOIN set_spellings USING (set_code) UNION FROM named ANTI JOIN own_printings USING (set_code, card))
        JOIN printed USING (card)
    )
    SEMI JOIN identities USING (set_code, card, identity)
),
likeliest AS (
    SELECT
        set_code, card, rarity, printing_set, collector_number,
        row_number() OVER (
            PARTITION BY set_code, card
            ORDER BY
                is_variant AND NOT is_seen,
                NOT list_contains(own_sets, printing_set),
                NOT is_seen,
                file_set IS DISTINCT FROM set_code,
                cards_from_its_set DESC,
                source_rank,
                is_booster IS NOT TRUE,
                file_id DESC,
                length(collector_number), collector_number, printing_set, rarity
        ) AS rank
    FROM candidates
),
in_packs AS (
    SELECT
        set_code, card,
        first(rarity ORDER BY rarity = '', rank) AS rarity,
        first(printing_set ORDER BY rank) AS printing_set,
        first(collector_number ORDER BY printing_set <> first_set, collector_number = '', rank) AS collector_number
    FROM (SELECT *, arg_min(printing_set, rank) OVER (PARTITION BY set_code, card) AS first_set FROM likeliest)
    GROUP BY set_code, card
),
lists AS (
    SELECT set_code, load_order AS file_id, list_order, list_order = max(list_order) OVER (PARTITION BY set_code) AS is_current
    FROM (SELECT cube_name AS set_code, sha256, list_order FROM list_versions)
    JOIN live_files USING (sha256)
),
-- A custom card is its own list's alone. One of an earlier list serves only where nothing else describes the card.
-- An entry with no type, or with a real card's types and cost, changes that card. Any other is a new card.
custom AS MATERIALIZED (
    SELECT
        set_code, own.*,
        split_part(real.mana_cost, ' // ', 1) AS real_cost,
        real.card IS NULL OR own.type_line <> '' AND (
            regexp_replace(own.type_line, ' (—|-|//) .*', '') <> regexp_replace(real.type_line, ' (—|//) .*', '')
            OR own.mana_cost <> '' AND real_cost NOT IN ('', split_part(own.mana_cost, ' // ', 1))
        ) AS is_new
    FROM (FROM card_printings WHERE source = 'custom') own
    JOIN lists USING (file_id)
    LEFT JOIN rules real USING (set_code, card)
    WHERE is_current OR real.card IS NULL
    QUALIFY row_number() OVER (PARTITION BY set_code, own.card ORDER BY list_order DESC, own.name) = 1
),
real_cards AS (
    FROM rules JOIN in_packs USING (set_code, card) ANTI JOIN (FROM custom WHERE is_new) USING (set_code, card)
),
both_cards AS (
    SELECT
        set_code, card, own, real,
        own.is_new OR own.mana_cost NOT IN ('', own.real_cost) AS has_own_cost,
        own.is_new OR own.printing_set <> '' AS has_own_printing
    FROM named
    LEFT JOIN custom own USING (set_code, card)
    LEFT JOIN real_cards real USING (set_code, card)
)
SELECT
    set_code, card,
    coalesce(nullif(own.rarity, ''), if(own.is_new, 'rare', real.rarity)) AS rarity,
    if(has_own_cost OR own.colors <> '', own.colors, real.colors) AS colors,
    if(has_own_cost, own.mana_cost, real.mana_cost) AS mana_cost,
    if(has_own_cost, own.mana_value, real.mana_value) AS mana_value,
    if(own.is_new OR NOT starts_with(real.type_line, own.type_line), own.type_line, real.type_line) AS type_line,
    if(has_own_printing, own.printing_set, real.printing_set) AS printing_set,
    nullif(real.oracle_id, '') AS oracle_id,
    if(own.is_new OR own.oracle_text <> '', own.oracle_text, real.oracle_text) AS oracle_text,
    if(has_own_printing, own.collector_number, real.collector_number) AS collector_number,
    coalesce(real.full_name, own.full_name) AS full_name,
    if(has_own_cost, own.color_identity, real.color_identity) AS color_identity,
    coalesce(real.produced_mana, own.produced_mana) AS produced_mana,
    if(own.is_new OR own.power <> '', own.power, real.power) AS power,
    if(own.is_new OR own.toughness <> '', own.toughness, real.toughness) AS toughness,
    coalesce(real.layout, own.layout) AS layout,
    coalesce(own.loyalty, real.loyalty) AS loyalty,
    coalesce(own.defense, real.defense) AS defense,
    if(own.oracle_text <> '', coalesce(own.back_face, real.back_face), coalesce(real.back_face, own.back_face)) AS back_face
FROM both_cards;
