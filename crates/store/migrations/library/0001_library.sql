-- Everything that a person did, in the order that this machine learned of it. Rows are never changed.
CREATE TABLE changes (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    machine  TEXT NOT NULL,
    -- A hybrid logical clock: milliseconds << 16, and above every clock seen before.
    clock    INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    subject  TEXT NOT NULL,
    name     TEXT NOT NULL,
    -- NULL records a removal.
    value    TEXT,
    -- The version that its author saw, as 'machine:clock'.
    replaces TEXT,
    UNIQUE (clock, machine)
) STRICT;

-- The latest change to each thing, whatever order the changes came in.
CREATE TABLE facts (
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    name    TEXT NOT NULL,
    value   TEXT,
    machine TEXT NOT NULL,
    clock   INTEGER NOT NULL,
    PRIMARY KEY (kind, subject, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX facts_by_subject ON facts (subject);

CREATE TRIGGER latest_change_wins AFTER INSERT ON changes BEGIN
    INSERT INTO facts VALUES (new.kind, new.subject, new.name, new.value, new.machine, new.clock)
    ON CONFLICT DO UPDATE SET value = new.value, machine = new.machine, clock = new.clock
    WHERE (new.clock, new.machine) > (facts.clock, facts.machine);
END;

-- Prompts that reached Recall outside a transcript.
CREATE TABLE prompts (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    source     TEXT NOT NULL,
    machine    TEXT NOT NULL,
    agent      TEXT NOT NULL,
    session_id TEXT NOT NULL,
    cwd        TEXT NOT NULL,
    prompt_id  TEXT,
    at         INTEGER NOT NULL,
    text       TEXT NOT NULL
) STRICT;

-- Tells an index when the library that it followed has been replaced.
CREATE TABLE identity (id TEXT NOT NULL) STRICT;
INSERT INTO identity VALUES (lower(hex(randomblob(16))));

PRAGMA user_version = 1;
