-- How often each source's human drafters end in each pair, and how their events went.
CREATE VIEW pair_shares AS
SELECT
    s.set_code,
    source,
    p.pair,
    sum(p.share) AS drafts,
    sum(p.share) / sum(sum(p.share)) OVER (PARTITION BY s.set_code, source) AS share,
    sum(p.share * event_wins) / nullif(sum(p.share * (event_wins + event_losses)), 0) AS event_win_rate
FROM admitted_drafts d
JOIN set_settings s ON s.source_key = d.set_key
JOIN pool_pairs p USING (draft_key)
WHERE NOT is_against_bots
GROUP BY s.set_code, source, p.pair;
