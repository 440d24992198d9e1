-- The rows of platforms' tables of matches.

CREATE TABLE account_matches (
    file_id INTEGER NOT NULL,
    member VARCHAR NOT NULL,
    data_row BIGINT NOT NULL,
    account VARCHAR NOT NULL,
    is_win BOOLEAN,
    match_id VARCHAR,
    played_at TIMESTAMP,
    source_id VARCHAR
);
