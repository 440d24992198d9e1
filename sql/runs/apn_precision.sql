-- How often a set's median card was picked, and the half-width of the median 95% interval of an APN.
SELECT median(times_picked), median(apn_high - apn)
FROM card_stats
WHERE set_code = ? AND times_picked > 0;
