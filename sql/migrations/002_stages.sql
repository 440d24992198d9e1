-- A key for each stage, and the screening's verdicts.

DROP TABLE tidy_state;

CREATE TABLE stage_keys (
    stage VARCHAR NOT NULL,
    key VARCHAR NOT NULL
);

CREATE TABLE verdicts (
    draft_id VARCHAR NOT NULL,
    content UBIGINT NOT NULL,
    reason VARCHAR,
    copy_of VARCHAR
);

CREATE TABLE keep_patterns (
    entry VARCHAR NOT NULL,
    id_pattern VARCHAR NOT NULL,
    name_pattern VARCHAR NOT NULL
);

ALTER TABLE records ADD COLUMN member VARCHAR;
