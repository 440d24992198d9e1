-- Each draft's set. A user's name for a cube applies to cubes, to drafts whose set cannot be told, and to drafts
-- that were nearly all picked from its lists, since a cube can be made of one set's cards.
CREATE OR REPLACE TEMP TABLE draft_sets AS
WITH listed AS (
    SELECT DISTINCT list_versions.cube_name, card
    FROM list_versions
    JOIN live_files USING (sha256)
    JOIN list_entries USING (file_id)
    JOIN spelling_cards USING (spelling_id)
),
from_list AS (
    SELECT draft_key
    FROM (SELECT draft_key, cube_name FROM draft_metadata WHERE cube_name IS NOT NULL)
    JOIN draft_picks USING (draft_key)
    JOIN spelling_cards USING (spelling_id)
    LEFT JOIN (SELECT *, true AS is_listed FROM listed) USING (cube_name, card)
    GROUP BY draft_key
    HAVING count(is_listed) >= 0.8 * count(*)
),
found AS (
    SELECT
        draft_key,
        cube_name,
        coalesce(set_code, found_code) AS code,
        regexp_matches(code, '^(C\d\d|.*CUBE.*)$') OR event_type ILIKE '%cube%' OR draft_key IN (FROM from_list) AS looks_like_cube
    FROM draft_metadata
    LEFT JOIN found_sets USING (draft_key)
)
SELECT
    draft_key,
    looks_like_cube IS TRUE OR (code IS NULL AND cube_name IS NOT NULL) AS is_cube,
    if(is_cube, coalesce(cube_name, code, 'CUBE'), coalesce(code, 'UNKNOWN')) AS set_code,
    dense_rank() OVER (ORDER BY set_code)::INTEGER AS set_key
FROM found;
