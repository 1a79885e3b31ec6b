-- Times are ISO 8601 in UTC, except where a column says seconds.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Nothing that was coded is erased. What the owner deletes points to its removal, which can be undone.
CREATE TABLE removals (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- texts, person, variable or round
    subject TEXT NOT NULL,
    time TEXT NOT NULL,
    undone TEXT
);

CREATE TABLE uploads (
    id INTEGER PRIMARY KEY,
    files TEXT NOT NULL,  -- JSON
    unit TEXT NOT NULL,  -- document, paragraph or sentence
    time TEXT NOT NULL,
    found INTEGER NOT NULL,
    added INTEGER NOT NULL DEFAULT 0,
    corrected INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0,
    warnings TEXT NOT NULL  -- JSON
);

CREATE TABLE texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used again, as word_index forgets nothing
    name TEXT NOT NULL,  -- the id that users see
    key TEXT NOT NULL UNIQUE,
    hash TEXT NOT NULL,
    title TEXT NOT NULL,
    date TEXT NOT NULL,
    source TEXT NOT NULL,
    source_as_read TEXT NOT NULL,  -- before the owner renamed or merged outlets
    words INTEGER NOT NULL,
    upload_id INTEGER NOT NULL REFERENCES uploads,
    removal_id INTEGER REFERENCES removals
);
CREATE INDEX texts_by_removal ON texts (removal_id);
CREATE INDEX texts_by_source ON texts (source, date, words) WHERE removal_id IS NULL;

-- Apart from `texts`, so that a list or a count never reads the articles.
CREATE TABLE bodies (
    text_id INTEGER PRIMARY KEY REFERENCES texts,
    meta TEXT NOT NULL,  -- JSON: the other columns
    text TEXT NOT NULL
);
CREATE VIRTUAL TABLE word_index USING fts5 (words, content = '', columnsize = 0, tokenize = "ascii tokenchars '_'");

CREATE TABLE codebooks (
    version INTEGER PRIMARY KEY,
    toml TEXT NOT NULL,
    note TEXT NOT NULL,
    time TEXT NOT NULL
);
CREATE TABLE meanings (
    variable TEXT PRIMARY KEY,
    changed INTEGER NOT NULL,  -- the version in which its meaning last changed
    reviewed INTEGER NOT NULL DEFAULT 0  -- the owner has dealt with the changes up to this one
) WITHOUT ROWID;

CREATE TABLE people (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,  -- owner, coder, or final: the name under which decisions are kept
    removal_id INTEGER REFERENCES removals
);
INSERT INTO people VALUES (1, 'Owner', 'owner', 'owner', NULL), (2, 'final', 'final', 'final', NULL);

CREATE TABLE links (
    hash TEXT PRIMARY KEY,  -- SHA-256 of the secret
    person_id INTEGER NOT NULL REFERENCES people,
    time TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE rounds (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    purpose TEXT NOT NULL,  -- pilot, training, review, validation, sheet or practice
    variables TEXT,  -- JSON, or NULL for all
    started TEXT NOT NULL,
    closed TEXT,
    removal_id INTEGER REFERENCES removals
);
INSERT INTO rounds (id, name, purpose, started) VALUES (0, 'Practice', 'practice', '');

CREATE TABLE round_coders (
    round_id INTEGER NOT NULL REFERENCES rounds,
    person_id INTEGER NOT NULL REFERENCES people,
    PRIMARY KEY (round_id, person_id)
) WITHOUT ROWID;

CREATE TABLE round_items (
    round_id INTEGER NOT NULL REFERENCES rounds,
    text_id INTEGER NOT NULL REFERENCES texts,
    position INTEGER NOT NULL,
    shared INTEGER NOT NULL,
    sample TEXT NOT NULL,  -- JSON: the sample's own columns, such as sample_weight
    PRIMARY KEY (round_id, text_id)
) WITHOUT ROWID;
CREATE INDEX round_items_in_order ON round_items (round_id, position, shared);
CREATE INDEX round_items_by_text ON round_items (text_id);

CREATE TABLE assignments (
    id INTEGER PRIMARY KEY,
    round_id INTEGER NOT NULL REFERENCES rounds,
    text_id INTEGER NOT NULL REFERENCES texts,
    person_id INTEGER NOT NULL REFERENCES people,
    state TEXT NOT NULL DEFAULT 'open',  -- open, skipped, released, offline, returned, done or seen
    returned TEXT NOT NULL DEFAULT '[]',  -- JSON: the variables to look at again
    flagged INTEGER NOT NULL DEFAULT 0,
    comment TEXT NOT NULL DEFAULT '',
    seconds REAL NOT NULL DEFAULT 0,
    held_until REAL NOT NULL DEFAULT 0,  -- seconds since 1970
    changed TEXT NOT NULL DEFAULT '',
    UNIQUE (text_id, round_id, person_id)
);
CREATE INDEX assignments_by_person ON assignments (round_id, person_id, state);

CREATE TABLE codings (
    id INTEGER PRIMARY KEY,
    assignment_id INTEGER NOT NULL REFERENCES assignments,
    variable TEXT NOT NULL,
    code TEXT NOT NULL,  -- empty where an answer was taken back
    version INTEGER NOT NULL REFERENCES codebooks,
    time TEXT NOT NULL
);
CREATE TRIGGER codings_never_change BEFORE UPDATE ON codings
BEGIN SELECT RAISE(ABORT, 'codings are only added'); END;
CREATE TRIGGER codings_never_go BEFORE DELETE ON codings
BEGIN SELECT RAISE(ABORT, 'codings are only added'); END;

-- The latest coding of each variable. Only the trigger writes here.
CREATE TABLE answers (
    assignment_id INTEGER NOT NULL,
    variable TEXT NOT NULL,
    code TEXT NOT NULL,
    version INTEGER NOT NULL,
    PRIMARY KEY (assignment_id, variable)
) WITHOUT ROWID;
CREATE INDEX answers_by_version ON answers (variable, version);
CREATE TRIGGER latest_answer AFTER INSERT ON codings
BEGIN
    DELETE FROM answers WHERE assignment_id = NEW.assignment_id AND variable = NEW.variable;
    INSERT INTO answers SELECT NEW.assignment_id, NEW.variable, NEW.code, NEW.version WHERE NEW.code != '';
END;

-- The changes that browsers have sent, so that one sent twice counts once.
CREATE TABLE receipts (uid TEXT PRIMARY KEY) WITHOUT ROWID;

-- The assignments that count: no practice, and nothing that was deleted.
CREATE VIEW work AS
SELECT a.*, t.name AS item, p.name AS coder, p.role, r.purpose
FROM assignments a
JOIN texts t ON t.id = a.text_id
JOIN people p ON p.id = a.person_id
JOIN rounds r ON r.id = a.round_id
WHERE r.purpose != 'practice' AND +t.removal_id IS NULL AND p.removal_id IS NULL AND r.removal_id IS NULL;

-- Long work, which a child process does. Its results are ordinary outputs in the study's folder.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    output TEXT NOT NULL,  -- relative to the study's folder
    calls TEXT NOT NULL,  -- JSON: the public functions to call, with their arguments
    state TEXT NOT NULL DEFAULT 'waiting',  -- waiting, running, done, failed, cancelled or dismissed
    time TEXT NOT NULL,  -- of the last change of state
    basis TEXT NOT NULL DEFAULT '{}',  -- JSON: the state of the study when it began
    cause TEXT NOT NULL DEFAULT '',
    warnings TEXT NOT NULL DEFAULT '[]'  -- JSON
);
CREATE INDEX jobs_by_output ON jobs (output, id);

-- The texts whose model's codes the owner has looked at.
CREATE TABLE seen (text_id INTEGER PRIMARY KEY REFERENCES texts);
