-- What was read, as it was read. Nothing here depends on settings or on the order of loading;
-- sql/tidy/ derives the rest. Column comments are in sql/glossary.toml.

CREATE TABLE files (
    file_id INTEGER NOT NULL,
    sha256 VARCHAR NOT NULL,
    readers VARCHAR[] NOT NULL,
    cube_name VARCHAR
);

CREATE TABLE file_paths (
    sha256 VARCHAR NOT NULL,
    path VARCHAR NOT NULL
);

CREATE TABLE documents (
    file_id INTEGER NOT NULL,
    member VARCHAR NOT NULL,
    format VARCHAR,
    status VARCHAR NOT NULL,
    message VARCHAR,
    drafts BIGINT NOT NULL,
    picks BIGINT NOT NULL,
    rows_set_aside BIGINT NOT NULL
);

CREATE TABLE spellings (
    spelling_id INTEGER NOT NULL,
    spelling VARCHAR NOT NULL,
    arena_id BIGINT
);

CREATE TABLE records (
    record_id INTEGER NOT NULL,
    file_id INTEGER NOT NULL,
    pick_list_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    source_id VARCHAR,
    pod_id VARCHAR,
    set_code VARCHAR,
    event_type VARCHAR,
    event_name VARCHAR,
    drafted_at TIMESTAMP,
    rank VARCHAR,
    games INTEGER,
    win_rate DOUBLE,
    is_against_bots BOOLEAN,
    pack_size SMALLINT,
    pod_size SMALLINT,
    cards_per_pick SMALLINT,
    rounds SMALLINT,
    cards_left SMALLINT,
    account VARCHAR,
    course_id VARCHAR,
    event_wins SMALLINT,
    event_losses SMALLINT,
    earlier_pool INTEGER[]
);

CREATE TABLE record_drafts (
    record_id INTEGER NOT NULL,
    draft_id VARCHAR NOT NULL
);

CREATE TABLE pick_lists (
    pick_list_id INTEGER NOT NULL,
    digest UBIGINT NOT NULL,
    picks BIGINT NOT NULL,
    packs_seen BIGINT NOT NULL
);

CREATE TABLE listed_picks (
    pick_list_id INTEGER NOT NULL,
    pack_number SMALLINT NOT NULL,
    pick_number SMALLINT NOT NULL,
    position SMALLINT,
    spelling_id INTEGER,
    pack_spellings INTEGER[],
    is_auto_pick BOOLEAN
);

CREATE TABLE matches (
    file_id INTEGER NOT NULL,
    match_id VARCHAR,
    account VARCHAR,
    event_name VARCHAR,
    played_at TIMESTAMP,
    is_win BOOLEAN,
    games_won SMALLINT,
    games_lost SMALLINT
);

CREATE TABLE courses (
    file_id INTEGER NOT NULL,
    course_id VARCHAR,
    account VARCHAR,
    event_name VARCHAR,
    wins SMALLINT,
    losses SMALLINT
);

CREATE TABLE logged_games (
    file_id INTEGER NOT NULL,
    source_id VARCHAR,
    set_code VARCHAR,
    event_type VARCHAR,
    drafted_at TIMESTAMP,
    game_time TIMESTAMP,
    build_index SMALLINT,
    match_number SMALLINT,
    game_number SMALLINT,
    rank VARCHAR,
    games INTEGER,
    win_rate DOUBLE,
    main_colors VARCHAR,
    splash_colors VARCHAR,
    is_on_play BOOLEAN,
    mulligans SMALLINT,
    turns SMALLINT,
    is_win BOOLEAN,
    deck INTEGER[],
    opening_hand INTEGER[],
    drawn INTEGER[],
    tutored INTEGER[]
);

CREATE TABLE printings (
    file_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    rarity VARCHAR NOT NULL,
    colors VARCHAR NOT NULL,
    mana_cost VARCHAR NOT NULL,
    mana_value DOUBLE NOT NULL,
    type_line VARCHAR NOT NULL,
    oracle_text VARCHAR NOT NULL,
    printing_set VARCHAR NOT NULL,
    collector_number VARCHAR NOT NULL,
    oracle_id VARCHAR NOT NULL,
    full_name VARCHAR NOT NULL,
    color_identity VARCHAR NOT NULL,
    produced_mana VARCHAR NOT NULL,
    power VARCHAR NOT NULL,
    toughness VARCHAR NOT NULL,
    arena_id BIGINT,
    is_booster BOOLEAN,
    printed_name VARCHAR NOT NULL
);

CREATE TABLE tidy_state (
    data_version VARCHAR NOT NULL
);
