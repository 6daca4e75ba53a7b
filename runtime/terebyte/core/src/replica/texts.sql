-- The text of file versions that were searched, or read as documents. `number` counts the bytes
-- stored so far, so the oldest rows can be dropped without adding up their sizes.
CREATE TABLE texts (
    number INTEGER PRIMARY KEY,
    room BLOB NOT NULL,
    id BLOB NOT NULL,
    reading BLOB NOT NULL,
    UNIQUE (room, id)
) STRICT;
