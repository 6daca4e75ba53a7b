-- Files that were sent to a relay, wholly or in part, and that no entry names yet.
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    replica BLOB NOT NULL,
    -- The hash of the file's first bytes.
    head BLOB NOT NULL,
    epoch INTEGER NOT NULL,
    -- Who may add parts. Resuming takes this over.
    uploader BLOB NOT NULL,
    started INTEGER NOT NULL,
    -- It holds the file's key.
    content BLOB NOT NULL
) STRICT;
CREATE INDEX uploads_by_head ON uploads (head);
CREATE INDEX uploads_by_age ON uploads (started);

-- Each part that may have left this computer under an upload's key.
CREATE TABLE upload_parts (
    upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
    number INTEGER NOT NULL,
    id BLOB NOT NULL UNIQUE,
    has_arrived INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (upload, number)
) STRICT, WITHOUT ROWID;
