-- Which file is the newest, unloading, the screening's verdicts, and what each stage was built from.

ALTER TABLE files ADD COLUMN load_order INTEGER;
ALTER TABLE files ADD COLUMN loaded_at TIMESTAMP;
ALTER TABLE files ADD COLUMN is_unloaded BOOLEAN DEFAULT false;
UPDATE files SET load_order = file_id, loaded_at = make_timestamp(epoch_us(now()));

ALTER TABLE records ADD COLUMN member VARCHAR DEFAULT '';
UPDATE records SET member = only_document.member
FROM (
    SELECT file_id, min(member) AS member FROM documents WHERE drafts > 0 GROUP BY file_id HAVING count(*) = 1
) only_document
WHERE records.file_id = only_document.file_id AND only_document.member <> '';

CREATE TABLE file_locations (
    location VARCHAR NOT NULL,
    sha256 VARCHAR NOT NULL,
    is_latest BOOLEAN NOT NULL
);

CREATE TABLE verdicts (
    draft_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    digest UBIGINT NOT NULL,
    reason VARCHAR,
    copy_of VARCHAR
);

CREATE TABLE keep_patterns (
    id_pattern VARCHAR NOT NULL,
    name_pattern VARCHAR NOT NULL
);

CREATE TABLE stage_keys (
    stage VARCHAR NOT NULL,
    key VARCHAR NOT NULL
);

CREATE TABLE draft_versions (
    result VARCHAR NOT NULL,
    draft_key INTEGER NOT NULL,
    version UBIGINT NOT NULL
);

DROP TABLE tidy_state;

-- These are derived, and come back as views.
DROP TABLE IF EXISTS drafts;
DROP TABLE IF EXISTS whole_rounds;
