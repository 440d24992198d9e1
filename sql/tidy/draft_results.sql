-- Each draft's own results, unless its account has drafts of that id in several sets.
CREATE OR REPLACE TEMP TABLE draft_results AS
SELECT min(draft_key) AS draft_key, min(wins)::SMALLINT AS draft_wins, min(losses)::SMALLINT AS draft_losses
FROM (FROM table_results WHERE wins + losses < 1000)
JOIN records USING (account, source_id)
JOIN draft_records USING (record_id)
SEMI JOIN draft_metadata USING (draft_key, account)
GROUP BY account, source_id
HAVING min(draft_key) = max(draft_key)
QUALIFY count(*) OVER (PARTITION BY min(draft_key)) = 1;
