-- The cards of cubes' lists, and which list was given for which cube.

CREATE TABLE list_entries (
    file_id INTEGER NOT NULL,
    spelling_id INTEGER NOT NULL,
    copies INTEGER NOT NULL,
    grade DOUBLE,
    open_rate DOUBLE
);

CREATE TABLE list_versions (
    cube_name VARCHAR NOT NULL,
    sha256 VARCHAR NOT NULL,
    location VARCHAR NOT NULL,
    list_order INTEGER NOT NULL
);
