-- The Limited matches of each Arena draft's account. An event counts by its logged matches or by Arena's
-- own running score, whichever knows of more. Logs that name no account count as one account.
-- A pick table's account has its matches in the match tables.
CREATE OR REPLACE TEMP TABLE account_skill AS
WITH results AS (
    SELECT coalesce(account, '') AS account, event_name, count(*) FILTER (is_win) AS wins, count(is_win) AS played
    FROM (SELECT DISTINCT account, event_name, match_id, is_win FROM matches SEMI JOIN live_files USING (file_id))
    GROUP BY ALL
    UNION ALL
    SELECT coalesce(account, ''), event_name, sum(wins), sum(wins + losses)
    FROM course_scores
    GROUP BY ALL
),
events AS (
    SELECT account, event_name, arg_max(wins, [played, wins]) AS wins, max(played) AS played
    FROM results
    WHERE played > 0 AND (
        regexp_matches(event_name, 'draft|sealed', 'i') OR event_name IN (SELECT event_name FROM live_records)
    )
    GROUP BY account, event_name
),
-- A log with no match in it names no account. Its entry into the event may, or only one account played there.
owners AS (
    SELECT draft_key, coalesce(draft_metadata.account, course_scores.account, only_account, '') AS account
    FROM draft_metadata
    LEFT JOIN course_scores USING (course_id)
    LEFT JOIN (
        SELECT event_name, min(account) AS only_account FROM events GROUP BY event_name HAVING count(*) = 1
    ) sole ON sole.event_name = draft_metadata.event_name
    WHERE source = 'arena'
)
SELECT draft_key, sum(played)::INTEGER AS account_games, sum(wins) / sum(played) AS account_win_rate
FROM owners
JOIN events USING (account)
GROUP BY draft_key
UNION ALL
SELECT draft_key, played, wins / played
FROM draft_metadata
JOIN (
    SELECT account, sum(wins) AS wins, sum(wins + losses)::INTEGER AS played FROM table_results GROUP BY account
) USING (account)
WHERE source <> 'arena';
