-- The replayed state of each replica, which is one door's view of one room.
CREATE TABLE state (
    replica BLOB NOT NULL,
    key BLOB NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (replica, key)
) STRICT, WITHOUT ROWID;

-- The hash of each replayed entry. The last is the pin.
CREATE TABLE history (
    replica BLOB NOT NULL,
    position INTEGER NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (replica, position)
) STRICT, WITHOUT ROWID;

-- The member's entries that took an epoch's secret to the relay, and are not yet in the log.
CREATE TABLE leaks (
    replica BLOB NOT NULL,
    operation BLOB NOT NULL,
    epoch INTEGER NOT NULL,
    PRIMARY KEY (replica, operation)
) STRICT, WITHOUT ROWID;

-- The small files that were last sent or fetched, still sealed.
CREATE TABLE parts (
    number INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    bytes BLOB NOT NULL
) STRICT;

CREATE TABLE named (name TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
