CREATE TABLE rooms (
    id TEXT PRIMARY KEY,
    member BLOB NOT NULL,
    created INTEGER NOT NULL,
    length INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    held_until INTEGER NOT NULL DEFAULT 0,
    ledger BLOB NOT NULL
) STRICT;
CREATE INDEX rooms_by_member ON rooms (member);

CREATE TABLE entries (
    room TEXT NOT NULL,
    position INTEGER NOT NULL,
    door INTEGER NOT NULL,
    operation BLOB,
    header BLOB NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (room, position),
    UNIQUE (room, door, operation)
) STRICT;

-- So that a revoked agent is told so, though the ledger forgets it.
CREATE TABLE closed_doors (
    room TEXT NOT NULL,
    key BLOB NOT NULL,
    PRIMARY KEY (room, key)
) STRICT;

CREATE TABLE blobs (
    room TEXT NOT NULL,
    id TEXT NOT NULL,
    size INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('begun', 'stored', 'named', 'condemned')),
    touched INTEGER NOT NULL,
    inline BLOB,
    PRIMARY KEY (room, id)
) STRICT;
CREATE INDEX unnamed_blobs ON blobs (touched) WHERE state != 'named';

CREATE TABLE slots (
    name TEXT PRIMARY KEY,
    -- Null once the slot is closed.
    address TEXT,
    expires INTEGER NOT NULL,
    state BLOB NOT NULL
) STRICT;
