-- What calibrations add to a release.
CREATE TABLE IF NOT EXISTS runs (
    run_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    started_at TIMESTAMP,
    finished_at TIMESTAMP,
    status VARCHAR,
    cohort VARCHAR,
    apn_rmse DOUBLE,
    holdout_top1 DOUBLE,
    message VARCHAR,
    parent_run_id VARCHAR,
    sources VARCHAR,
    is_thin BOOLEAN,
    training_drafts INTEGER,
    holdout_drafts INTEGER,
    fit_iterations INTEGER,
    has_converged BOOLEAN,
    apn_rmse_before DOUBLE,
    apn_surplus DOUBLE,
    holdout_top1_before DOUBLE,
    holdout_top1_se DOUBLE,
    holdout_log_loss DOUBLE,
    seed BIGINT,
    code_version VARCHAR,
    inputs VARCHAR,
    settings VARCHAR,
    fit_run_id VARCHAR,
    half_life_days DOUBLE,
    forward_drafts INTEGER,
    forward_top1 DOUBLE,
    forward_top1_se DOUBLE,
    forward_log_loss DOUBLE,
    forward_apn_rmse DOUBLE,
    grades INTEGER,
    grades_matched INTEGER,
    has_card_table BOOLEAN,
    credit VARCHAR,
    drafts_at_last_fit INTEGER
);

CREATE TABLE IF NOT EXISTS gates (
    run_id VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    message VARCHAR
);

CREATE TABLE IF NOT EXISTS checks (
    run_id VARCHAR NOT NULL,
    pod_type VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    human DOUBLE,
    bot DOUBLE,
    se DOUBLE
);

CREATE TABLE IF NOT EXISTS live_runs (
    set_code VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    is_held BOOLEAN NOT NULL
);

CREATE TABLE IF NOT EXISTS run_ratings (
    run_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    pod_type VARCHAR NOT NULL,
    card VARCHAR NOT NULL,
    rating DOUBLE,
    human_apn DOUBLE,
    target_apn DOUBLE,
    bot_apn DOUBLE,
    origin VARCHAR,
    fitted_rating DOUBLE,
    calibrated_rating DOUBLE,
    human_picks BIGINT,
    human_apn_se DOUBLE,
    bot_apn_se DOUBLE,
    bot_apn_before DOUBLE,
    rarity_adjustment DOUBLE,
    rating_se DOUBLE,
    pick_score DOUBLE,
    pick_score_se DOUBLE,
    human_alsa DOUBLE,
    human_alsa_se DOUBLE
);

CREATE TABLE IF NOT EXISTS run_pair_values (
    run_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    card VARCHAR NOT NULL,
    pair VARCHAR NOT NULL,
    value DOUBLE,
    value_se DOUBLE,
    pick_score DOUBLE
);

CREATE TABLE IF NOT EXISTS run_rounds (
    run_id VARCHAR NOT NULL,
    pod_type VARCHAR NOT NULL,
    round INTEGER NOT NULL,
    pods INTEGER,
    gain DOUBLE,
    error DOUBLE,
    noise_ratio DOUBLE,
    pair_distance DOUBLE
);

CREATE TABLE IF NOT EXISTS run_traits (
    run_id VARCHAR NOT NULL,
    trait VARCHAR NOT NULL,
    spread DOUBLE,
    is_measured BOOLEAN
);

CREATE TABLE IF NOT EXISTS deck_quality (
    run_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    term VARCHAR NOT NULL,
    estimate DOUBLE,
    se DOUBLE,
    is_supported BOOLEAN,
    games BIGINT,
    decks BIGINT
);

CREATE TABLE IF NOT EXISTS blend (
    run_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    card VARCHAR NOT NULL,
    games BIGINT,
    win_rate DOUBLE,
    win_rating DOUBLE,
    shift DOUBLE
);

CREATE TABLE IF NOT EXISTS blend_costs (
    run_id VARCHAR NOT NULL,
    set_code VARCHAR NOT NULL,
    pod_type VARCHAR NOT NULL,
    optimise DOUBLE,
    source VARCHAR,
    top1_before DOUBLE,
    top1_after DOUBLE,
    apn_rmse_before DOUBLE,
    apn_rmse_after DOUBLE
);
