-- Times are nanoseconds. Definitions and rules are JSON. Blobs are described in packed.rs and the files beside it.

CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT, -- NULL for the recording of a run, which goes when the run does
    created INTEGER NOT NULL,
    first_sample INTEGER,
    last_sample INTEGER,
    about TEXT NOT NULL DEFAULT '{}',
    hypotheses TEXT NOT NULL DEFAULT '[]'
) STRICT;

-- The timestamps that several series share.
CREATE TABLE clocks (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    position INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (recording, position)
) STRICT;

CREATE TABLE series (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    unit TEXT,
    clock INTEGER NOT NULL,
    scrape_interval INTEGER,
    rate_window INTEGER,
    content BLOB NOT NULL,
    PRIMARY KEY (recording, position)
) STRICT;

CREATE TABLE events (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    began INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    PRIMARY KEY (recording, position)
) STRICT;

CREATE TABLE chunks (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    kind TEXT NOT NULL, -- 'log texts', 'logs', 'span texts' or 'spans'
    position INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (recording, kind, position)
) STRICT;

CREATE TABLE telemetry (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    definition TEXT NOT NULL
) STRICT;

CREATE TABLE experiments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created INTEGER NOT NULL,
    definition TEXT NOT NULL,
    given TEXT NOT NULL, -- the definition as it was last handed in, without what was edited in the project
    summary TEXT
) STRICT;

CREATE TABLE runs (
    recording INTEGER PRIMARY KEY REFERENCES recordings,
    experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    fault INTEGER NOT NULL, -- the position in the fault set, or -1 for no fault
    side TEXT NOT NULL,
    repeat INTEGER NOT NULL,
    definition TEXT NOT NULL, -- the experiment as it was when the run ended
    UNIQUE (experiment, fault, side, repeat)
) STRICT;

CREATE TRIGGER run_takes_its_recording AFTER DELETE ON runs BEGIN
    DELETE FROM recordings WHERE id = OLD.recording;
END;

CREATE TABLE comparisons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    created INTEGER NOT NULL,
    rules TEXT NOT NULL,
    hypotheses TEXT NOT NULL DEFAULT '[]',
    summary TEXT
) STRICT;

CREATE TABLE compared_runs (
    recording INTEGER PRIMARY KEY REFERENCES recordings,
    comparison INTEGER NOT NULL REFERENCES comparisons ON DELETE CASCADE,
    side TEXT NOT NULL,
    fault TEXT
) STRICT;

CREATE INDEX runs_of_comparison ON compared_runs (comparison);

CREATE TRIGGER compared_run_takes_its_recording AFTER DELETE ON compared_runs BEGIN
    DELETE FROM recordings WHERE id = OLD.recording;
END;
