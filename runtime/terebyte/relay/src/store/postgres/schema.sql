CREATE TABLE rooms (
    id TEXT PRIMARY KEY,
    member BYTEA NOT NULL,
    created BIGINT NOT NULL,
    length BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    held_until BIGINT NOT NULL DEFAULT 0,
    ledger BYTEA NOT NULL,
    -- Orders the rooms of one millisecond, as it does in SQLite.
    rowid BIGINT GENERATED ALWAYS AS IDENTITY
);
CREATE INDEX rooms_by_member ON rooms (member);

CREATE TABLE entries (
    room TEXT NOT NULL,
    position BIGINT NOT NULL,
    door BIGINT NOT NULL,
    operation BYTEA,
    header BYTEA NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (room, position),
    UNIQUE (room, door, operation)
);

-- So that a revoked agent is told so, though the ledger forgets it.
CREATE TABLE closed_doors (
    room TEXT NOT NULL,
    key BYTEA NOT NULL,
    PRIMARY KEY (room, key)
);

CREATE TABLE blobs (
    room TEXT NOT NULL,
    id TEXT NOT NULL,
    size BIGINT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('begun', 'stored', 'named', 'condemned')),
    touched BIGINT NOT NULL,
    inline BYTEA,
    PRIMARY KEY (room, id)
);
CREATE INDEX unnamed_blobs ON blobs (touched) WHERE state != 'named';

CREATE TABLE slots (
    name TEXT PRIMARY KEY,
    -- Null once the slot is closed.
    address TEXT,
    expires BIGINT NOT NULL,
    state BYTEA NOT NULL
);
