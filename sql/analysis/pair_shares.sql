-- How often each source's human drafters end in each pair, and how their events went.
CREATE VIEW pair_shares AS
WITH counts AS (
    SELECT
        s.set_code, source, p.pair,
        sum(p.share) AS drafts,
        sum(sum(p.share)) OVER (PARTITION BY s.set_code, source) AS total_drafts,
        sum(p.share * event_wins) AS wins,
        coalesce(sum(p.share * (event_wins + event_losses)), 0) AS matches
    FROM admitted_drafts d
    JOIN set_settings s ON s.source_key = d.set_key
    JOIN pool_pairs p USING (draft_key)
    WHERE NOT is_against_bots OR (s.is_cube AND include_bot_drafts)
    GROUP BY s.set_code, source, p.pair
)
SELECT
    set_code, source, pair, drafts, drafts / total_drafts AS share, wins / nullif(matches, 0) AS event_win_rate,
    total_drafts, wilson(share, total_drafts, -1) AS share_low, wilson(share, total_drafts, 1) AS share_high, matches
FROM counts;
