-- The sources side by side. A source with no drafts of the set is null.
CREATE VIEW source_comparison AS
SELECT
    set_code,
    pair,
    max(coalesce(share, 0)) FILTER (WHERE source = '17lands') AS share_17lands,
    max(coalesce(share, 0)) FILTER (WHERE source = 'arena') AS share_arena,
    max(coalesce(share, 0)) FILTER (WHERE source = 'mtgo') AS share_mtgo,
    max(coalesce(share, 0)) FILTER (WHERE source = 'draftmancer') AS share_draftmancer,
    max(event_win_rate) FILTER (WHERE source = '17lands') AS win_rate_17lands,
    max(event_win_rate) FILTER (WHERE source = 'arena') AS win_rate_arena,
    max(coalesce(drafts, 0)) FILTER (WHERE source = '17lands') AS drafts_17lands,
    max(coalesce(drafts, 0)) FILTER (WHERE source = 'arena') AS drafts_arena,
    max(coalesce(drafts, 0)) FILTER (WHERE source = 'mtgo') AS drafts_mtgo,
    max(coalesce(drafts, 0)) FILTER (WHERE source = 'draftmancer') AS drafts_draftmancer
FROM (SELECT DISTINCT set_code, source FROM pair_shares)
JOIN (SELECT DISTINCT set_code, pair FROM pair_shares) USING (set_code)
LEFT JOIN pair_shares USING (set_code, source, pair)
GROUP BY set_code, pair
ORDER BY set_code, pair;
