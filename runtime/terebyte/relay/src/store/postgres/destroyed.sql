-- The member's signed order for each room that has been destroyed. Readers ask for it as proof.
CREATE TABLE destroyed_rooms (
    id TEXT PRIMARY KEY,
    member BYTEA NOT NULL,
    signature BYTEA NOT NULL
);

CREATE INDEX condemned_blobs ON blobs (room) WHERE state = 'condemned';
