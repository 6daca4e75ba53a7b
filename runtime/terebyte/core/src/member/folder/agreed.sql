-- For each file that `put`, `get` or `sync` has carried: what the disk and the room last agreed on.
CREATE TABLE agreed (
    room BLOB NOT NULL,
    -- The key of the file's path in the room, and its absolute path on disk.
    key TEXT NOT NULL,
    local BLOB NOT NULL,
    -- The room's version with these bytes, or 0 if they are in `unsaved`.
    version INTEGER NOT NULL,
    size INTEGER NOT NULL,
    hash BLOB NOT NULL,
    -- The file's inode, size and times while it held these bytes, if those can be trusted.
    stamp BLOB,
    -- The bytes, if the room has them only merged with other changes.
    unsaved BLOB,
    PRIMARY KEY (room, key, local)
) STRICT, WITHOUT ROWID;
