-- docs/log.md describes each table.

CREATE TABLE log_identity (
    only_row  INTEGER PRIMARY KEY CHECK (only_row = 1),
    salt      BLOB NOT NULL,
    key_check TEXT NOT NULL,
    probes    INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE events (
    position       INTEGER PRIMARY KEY,
    aggregate_type TEXT    NOT NULL,
    aggregate_id   TEXT    NOT NULL,
    sequence       INTEGER NOT NULL,
    event_type     TEXT    NOT NULL,
    event_version  TEXT    NOT NULL,
    payload        TEXT    NOT NULL,
    metadata       TEXT    NOT NULL,
    UNIQUE (aggregate_id, sequence)
) STRICT;

CREATE TRIGGER events_are_never_updated BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

CREATE TABLE control_events (
    position INTEGER PRIMARY KEY,
    live     INTEGER NOT NULL DEFAULT TRUE
) STRICT;
CREATE INDEX control_events_live ON control_events (position) WHERE live;

CREATE TABLE open_streams (
    aggregate_id   TEXT PRIMARY KEY,
    aggregate_type TEXT    NOT NULL,
    due            INTEGER NOT NULL,
    claim          TEXT UNIQUE,
    project        TEXT
) STRICT;
CREATE INDEX open_streams_due ON open_streams (aggregate_type, due);
CREATE INDEX open_streams_project ON open_streams (project, aggregate_id) WHERE project IS NOT NULL;

CREATE TABLE vault (
    id     TEXT PRIMARY KEY,
    key_id TEXT NOT NULL,
    sealed BLOB NOT NULL
) STRICT;

CREATE TABLE blobs (
    id     TEXT PRIMARY KEY,
    key_id TEXT NOT NULL,
    sealed BLOB NOT NULL
) STRICT;

CREATE TABLE nodes (
    id        INTEGER PRIMARY KEY,
    beat      INTEGER NOT NULL,
    low_water INTEGER NOT NULL
) STRICT;
