-- The cards of each set: those of its drafts and its list and, unless it is a cube or has a list, those of its boosters.
-- From 1,000 drafts on, a card that no pack has shown is taken to be in no booster.
CREATE OR REPLACE TEMP TABLE set_cards AS
WITH filed AS MATERIALIZED (
    SELECT card, source, printing_set, file_set, is_booster, is_deck_only, is_variant
    FROM card_printings
    WHERE source NOT IN ('log', 'custom')
),
own AS (
    SELECT *, bool_or(is_booster IS TRUE) OVER (PARTITION BY printing_set, source) AS marks_boosters
    FROM filed
    WHERE printing_set <> '' AND printing_set = coalesce(file_set, printing_set)
),
boosters AS MATERIALIZED (
    -- Card files mark no booster cards in a set that is not yet out.
    SELECT printing_set AS set_code, card
    FROM own
    GROUP BY ALL
    HAVING coalesce(
        bool_or(is_booster IS TRUE) FILTER (marks_boosters AND (is_booster OR NOT is_variant)),
        bool_or(NOT is_variant AND NOT is_deck_only)
    )
    UNION
    SELECT file_set, card FROM filed WHERE printing_set <> file_set AND NOT is_variant AND NOT is_deck_only
),
little_drafted AS (
    SELECT set_code, unnest(string_split(set_code, '-')) AS round_set
    FROM (SELECT set_code FROM draft_sets GROUP BY set_code HAVING count(*) < 1000 AND NOT bool_or(is_cube))
),
unlisted AS (
    FROM boosters ANTI JOIN draft_sets USING (set_code)
    UNION
    SELECT little_drafted.set_code, card FROM little_drafted JOIN boosters ON boosters.set_code = round_set
)
SELECT set_code, card FROM set_spellings
UNION
FROM unlisted ANTI JOIN cube_lists USING (set_code);

CREATE OR REPLACE TABLE cards AS
SELECT
    * EXCLUDE (layout, loyalty, defense, back_face),
    coalesce(type_line <> '', false) AS is_known,
    layout, loyalty, defense, back_face
FROM card_facts('set_cards')
ORDER BY set_code, card;
