DROP TABLE upload_parts;
DROP TABLE uploads;

-- Batches of parts that have reached a relay, and that no entry names yet.
CREATE TABLE uploads (
    replica BLOB NOT NULL,
    -- The hash of the file's first bytes.
    head BLOB NOT NULL,
    epoch INTEGER NOT NULL,
    -- The replica value that sent them, or empty once its attempt has failed.
    uploader BLOB NOT NULL,
    lineage BLOB NOT NULL,
    sent INTEGER NOT NULL,
    -- An encoded content with just these parts. It holds their keys.
    parts BLOB NOT NULL
) STRICT;
CREATE INDEX uploads_by_head ON uploads (head);
CREATE INDEX uploads_by_lineage ON uploads (lineage);
CREATE INDEX uploads_by_age ON uploads (sent);
