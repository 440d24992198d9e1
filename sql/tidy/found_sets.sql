-- The set of each draft whose log names none. A round is of the set that printed 60% of its cards, basic
-- lands aside. Known cards of no one set are a cube. Anything else waits, as UNKNOWN, for a card file.
CREATE OR REPLACE TEMP TABLE found_sets AS
WITH printed AS (
    SELECT card, printing_set, bool_or(is_booster) IS TRUE AS is_booster, bool_or(type_line LIKE 'Basic%') AS is_basic
    FROM live_printings
    JOIN printing_cards USING (name)
    GROUP BY ALL
),
seen AS MATERIALIZED (
    SELECT DISTINCT draft_key, pack_number, card
    FROM (
        SELECT draft_key, pack_number, unnest(list_append(pack_spellings, spelling_id)) AS spelling_id
        FROM draft_picks
        SEMI JOIN (FROM draft_metadata WHERE set_code IS NULL) USING (draft_key)
    )
    JOIN spelling_cards USING (spelling_id)
    ANTI JOIN (FROM printed WHERE is_basic) USING (card)
),
totals AS (
    SELECT draft_key, pack_number, count(*) AS cards, count(*) FILTER (card IN (SELECT card FROM printed)) AS known
    FROM seen
    GROUP BY ALL
),
matched AS (
    SELECT
        draft_key, pack_number, printing_set,
        count(*) AS printed_cards,
        sum(count(*)) OVER (PARTITION BY draft_key, printing_set) AS in_draft,
        count(*) FILTER (is_booster) AS in_boosters
    FROM seen
    JOIN printed USING (card)
    WHERE printing_set <> ''
    GROUP BY draft_key, pack_number, printing_set
),
round_sets AS (
    SELECT
        draft_key, pack_number, cards, known,
        first(printing_set ORDER BY in_draft DESC, in_boosters DESC, printing_set)
            FILTER (printed_cards >= 0.6 * cards) AS round_set
    FROM totals
    LEFT JOIN matched USING (draft_key, pack_number)
    GROUP BY ALL
)
SELECT
    draft_key,
    CASE
        WHEN bool_or(round_set IS NULL AND cards >= 5) OR count(round_set) = 0
            THEN if(sum(cards) >= 20 AND bool_and(known >= 0.6 * cards OR cards < 5), 'CUBE', NULL)
        WHEN count(DISTINCT round_set) = 1 THEN min(round_set)
        ELSE string_agg(round_set, '-' ORDER BY pack_number)
    END AS found_code
FROM round_sets
GROUP BY draft_key;
