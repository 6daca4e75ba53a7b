PRAGMA foreign_keys = ON;

CREATE TABLE IF NOT EXISTS issues (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL,
    priority INTEGER NOT NULL,
    opened TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    assignee TEXT,
    due TEXT,
    link TEXT,
    outcome TEXT
);

CREATE TABLE IF NOT EXISTS comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    issue INTEGER NOT NULL REFERENCES issues ON DELETE CASCADE,
    parent INTEGER,
    depth INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS replies ON comments (issue, parent);

CREATE TABLE IF NOT EXISTS attachments (
    -- A random UUID.
    key TEXT PRIMARY KEY DEFAULT (lower(printf(
        '%s-%s-4%.3s-8%.3s-%s',
        hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(6))
    ))),
    issue INTEGER NOT NULL REFERENCES issues ON DELETE CASCADE,
    content BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS attached ON attachments (issue);
