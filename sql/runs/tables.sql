-- What calibrations add to a release.
CREATE TABLE runs (
    run_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    started_at TIMESTAMP,
    finished_at TIMESTAMP,
    status VARCHAR,
    cohort VARCHAR,
    apn_rmse DOUBLE,
    holdout_top1 DOUBLE
);

CREATE TABLE checks (
    run_id VARCHAR NOT NULL,
    pod_type VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    human DOUBLE,
    bot DOUBLE,
    se DOUBLE
);

CREATE TABLE live_runs (
    set_code VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL
);

CREATE TABLE run_ratings (
    run_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    pod_type VARCHAR NOT NULL,
    card VARCHAR NOT NULL,
    rating DOUBLE,
    human_apn DOUBLE,
    target_apn DOUBLE,
    bot_apn DOUBLE,
    origin VARCHAR,
    apn_adjusted DOUBLE
);

CREATE TABLE run_pair_values (
    run_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    card VARCHAR NOT NULL,
    pair VARCHAR NOT NULL,
    value DOUBLE
);
