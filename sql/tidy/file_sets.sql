-- The card files that are mostly of one set. Their other cards are taken for guests in that set's packs.
CREATE OR REPLACE TEMP TABLE file_sets AS
SELECT file_id, printing_set AS set_code
FROM live_printings
WHERE source <> 'log'
GROUP BY file_id, printing_set
QUALIFY count(*) > 0.6 * sum(count(*)) OVER (PARTITION BY file_id);
