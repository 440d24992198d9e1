-- A pick table's sound rows, as numbers. `facts` has each combination that a batch of rows gave for a draft.
CREATE TABLE picks (
    data_row BIGINT, draft INTEGER, pack_number SMALLINT, pick_number SMALLINT, position SMALLINT,
    card USMALLINT, pack USMALLINT[], cards_offered SMALLINT, is_auto_pick BOOLEAN
);

CREATE TABLE facts (
    draft INTEGER, account_id INTEGER, event_type INTEGER, pod_size SMALLINT, is_against_bots BOOLEAN,
    data_row BIGINT, drafted_at TIMESTAMP
);
