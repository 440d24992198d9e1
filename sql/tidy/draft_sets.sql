-- Each draft's set. A user's name for a cube applies to cubes, and to drafts whose set cannot be told.
CREATE OR REPLACE TEMP TABLE draft_sets AS
WITH found AS (
    SELECT
        draft_key,
        cube_name,
        coalesce(set_code, found_code) AS code,
        regexp_matches(code, '^(C\d\d|.*CUBE.*)$') OR event_type ILIKE '%cube%' AS looks_like_cube
    FROM draft_metadata
    LEFT JOIN found_sets USING (draft_key)
)
SELECT
    draft_key,
    looks_like_cube IS TRUE OR (code IS NULL AND cube_name IS NOT NULL) AS is_cube,
    if(is_cube, coalesce(cube_name, code, 'CUBE'), coalesce(code, 'UNKNOWN')) AS set_code,
    dense_rank() OVER (ORDER BY set_code)::INTEGER AS set_key
FROM found;
