-- Adds the rows in `batch`.
INSERT INTO picks
SELECT data_row, draft, pack_number, pick_number, position, card, pack, len(pack), is_auto_pick FROM batch;

INSERT INTO facts
SELECT draft, account_id, event_type, pod_size, is_against_bots, min(data_row), min(drafted_at) FROM batch GROUP BY ALL;
