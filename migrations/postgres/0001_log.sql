-- docs/log.md describes each table.

CREATE TABLE log_identity (
    only_row  bigint PRIMARY KEY CHECK (only_row = 1),
    salt      bytea NOT NULL,
    key_check text  NOT NULL,
    probes    bigint NOT NULL DEFAULT 0
);

-- json, not jsonb: the chain covers the exact text.
CREATE TABLE events (
    position       bigint PRIMARY KEY,
    sequence       bigint           NOT NULL,
    aggregate_type text             NOT NULL,
    aggregate_id   text COLLATE "C" NOT NULL,
    event_type     text             NOT NULL,
    event_version  text             NOT NULL,
    payload        json             NOT NULL,
    metadata       json             NOT NULL,
    UNIQUE (aggregate_id, sequence)
);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the log is append-only';
END $$;

CREATE TRIGGER events_are_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Held until commit, so positions are taken in commit order.
CREATE FUNCTION lock_log() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('events'::regclass::oid::bigint);
END $$;

-- Appends a batch in one round trip, unless the log has moved past `head`.
CREATE FUNCTION append_events(
    head bigint, sequences bigint[], aggregate_types text[], aggregate_ids text[],
    event_types text[], event_versions text[], payloads text[], metadatas text[]
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM lock_log();
    IF head <> (SELECT coalesce(max(position), 0) FROM events) THEN
        RETURN false;
    END IF;
    INSERT INTO events
    SELECT head + n, s, a, i, e, v, p::json, m::json
    FROM unnest(sequences, aggregate_types, aggregate_ids, event_types, event_versions, payloads, metadatas)
        WITH ORDINALITY AS batch (s, a, i, e, v, p, m, n);
    RETURN true;
END $$;

CREATE TABLE control_events (
    position bigint PRIMARY KEY,
    live     boolean NOT NULL DEFAULT TRUE
);
CREATE INDEX control_events_live ON control_events (position) WHERE live;

CREATE TABLE open_streams (
    aggregate_id   text COLLATE "C" PRIMARY KEY,
    aggregate_type text   NOT NULL,
    due            bigint NOT NULL,
    claim          text COLLATE "C" UNIQUE,
    project        text COLLATE "C"
);
CREATE INDEX open_streams_due ON open_streams (aggregate_type, due);
CREATE INDEX open_streams_project ON open_streams (project, aggregate_id) WHERE project IS NOT NULL;

CREATE TABLE vault (
    id     text COLLATE "C" PRIMARY KEY,
    key_id text  NOT NULL,
    sealed bytea NOT NULL
);

CREATE TABLE blobs (
    id     text COLLATE "C" PRIMARY KEY,
    key_id text  NOT NULL,
    sealed bytea NOT NULL
);
ALTER TABLE blobs ALTER sealed SET STORAGE EXTERNAL;

CREATE TABLE nodes (
    id        bigint PRIMARY KEY,
    beat      bigint NOT NULL,
    low_water bigint NOT NULL
);
