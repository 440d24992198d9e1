-- What the files that are not unloaded gave. The newest file has the highest load_order.
CREATE OR REPLACE VIEW live_files AS
FROM files WHERE NOT is_unloaded;

-- A pick table's id is a draft's only within its set. The first set to use an id keeps it, and in the others the
-- set's code is added to it.
CREATE OR REPLACE TABLE qualified_ids AS
SELECT record_id, source_id || ' (' || coalesce(set_code, 'UNKNOWN') || ')' AS qualified_id
FROM records
LEFT JOIN files USING (file_id)
WHERE is_unloaded IS NOT TRUE AND source IN ('17lands', 'table')
QUALIFY source = 'table'
    AND set_code IS DISTINCT FROM first_value(set_code) OVER (PARTITION BY source_id ORDER BY source = 'table', record_id);

-- Two records are versions of one log if their `locations` meet. Arena's log and a nightly dump are overwritten
-- with other drafts, so they have none. 17Lands' files and pick tables are `is_bulk`: their ids name their drafts.
CREATE OR REPLACE VIEW live_records AS
SELECT
    records.* REPLACE (coalesce(qualified_id, source_id) AS source_id), load_order,
    source IN ('17lands', 'table') AS is_bulk,
    CASE WHEN source NOT IN ('arena', 'table') THEN list_transform(locations, lambda at_path: hash(at_path, member, source)) END AS locations
FROM records
LEFT JOIN qualified_ids USING (record_id)
LEFT JOIN files USING (file_id)
LEFT JOIN (SELECT sha256, list(location) AS locations FROM file_locations GROUP BY sha256) USING (sha256)
WHERE is_unloaded IS NOT TRUE;

CREATE OR REPLACE VIEW live_printings AS
SELECT printings.* REPLACE (load_order AS file_id) FROM printings JOIN live_files USING (file_id);

-- Each game of the 17Lands game files once, from the newest file that has it.
CREATE OR REPLACE VIEW games AS
WITH logged AS NOT MATERIALIZED (
    SELECT logged_games.*, load_order, hash(source_id, game_time, match_number, game_number) AS game
    FROM logged_games
    JOIN live_files USING (file_id)
)
SELECT source_id AS draft_id, * EXCLUDE (file_id, source_id, load_order, game)
FROM logged
SEMI JOIN (SELECT game, max(load_order) AS load_order FROM logged GROUP BY game) USING (game, load_order);
