-- A variable is stored by its identity, which is its first name, and so is a code. The codebook's versions
-- say how each is spelled. The tables that end in _1 are read and dropped by format_2.py.

DROP TRIGGER codings_never_change;
DROP TRIGGER codings_never_go;
DROP TRIGGER latest_answer;
DROP TABLE answers;
ALTER TABLE codings RENAME TO codings_1;

-- A sheet that was brought in. Its rows make a round, but for those that a round had handed out.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    time TEXT NOT NULL,
    answers INTEGER NOT NULL DEFAULT 0,
    round_id INTEGER REFERENCES rounds,
    before TEXT NOT NULL DEFAULT '{}',  -- JSON: what it changed outside that round, for Undo
    undone TEXT
);

-- A cell is all that one person says of one variable, for an item or for one of its events. It is a JSON list
-- of marks, each with "code" or "value", with "start" and "end", or with both. [{}] says "nothing here".
CREATE TABLE codings (
    id INTEGER PRIMARY KEY,
    assignment_id INTEGER NOT NULL REFERENCES assignments,
    event INTEGER NOT NULL DEFAULT 0,  -- 0 for the item itself
    variable TEXT NOT NULL,
    cell TEXT NOT NULL,  -- [] where an answer was taken back
    version INTEGER NOT NULL REFERENCES codebooks,
    time TEXT NOT NULL,
    note TEXT NOT NULL DEFAULT ''  -- where the person did not enter it on the screen
);
CREATE TRIGGER codings_never_change BEFORE UPDATE ON codings
BEGIN SELECT RAISE(ABORT, 'codings are only added'); END;
CREATE TRIGGER codings_never_go BEFORE DELETE ON codings
BEGIN SELECT RAISE(ABORT, 'codings are only added'); END;

-- The latest coding of each cell. Only the trigger adds and removes rows.
CREATE TABLE answers (
    assignment_id INTEGER NOT NULL,
    event INTEGER NOT NULL,
    variable TEXT NOT NULL,
    cell TEXT NOT NULL,
    version INTEGER NOT NULL,  -- under which it was given, or the later one for which the owner kept it
    sequence INTEGER NOT NULL,  -- of a person's answers in two rounds, the higher one counts
    PRIMARY KEY (assignment_id, event, variable)
) WITHOUT ROWID;
CREATE INDEX answers_by_version ON answers (variable, version);
CREATE TRIGGER latest_answer AFTER INSERT ON codings
BEGIN
    DELETE FROM answers
    WHERE assignment_id = NEW.assignment_id AND event = NEW.event AND variable = NEW.variable;
    INSERT INTO answers
    SELECT NEW.assignment_id, NEW.event, NEW.variable, NEW.cell, NEW.version, NEW.id WHERE NEW.cell != '[]';
END;

-- The codebook's version when the item was finished. It tells "no events" from "not asked yet".
ALTER TABLE assignments ADD COLUMN read_version INTEGER NOT NULL DEFAULT 0;

-- What browsers sent after their round was closed, or their coder was taken off it.
CREATE TABLE late_changes (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    person_id INTEGER NOT NULL REFERENCES people,
    round_id INTEGER NOT NULL REFERENCES rounds,
    text_id INTEGER NOT NULL REFERENCES texts,
    change TEXT NOT NULL,  -- JSON
    received TEXT NOT NULL,
    outcome TEXT  -- accepted or discarded
);

-- The coding screens that are open, so that leaving one frees nothing that another shows.
CREATE TABLE screens (
    id TEXT PRIMARY KEY,
    round_id INTEGER NOT NULL,
    person_id INTEGER NOT NULL,
    seen REAL NOT NULL  -- seconds since 1970
) WITHOUT ROWID;

CREATE TABLE draws (
    id INTEGER PRIMARY KEY,
    round_id INTEGER NOT NULL REFERENCES rounds,
    facts TEXT NOT NULL  -- JSON: a `Draw`
);

DROP INDEX round_items_in_order;
DROP INDEX round_items_by_text;
ALTER TABLE round_items RENAME TO round_items_1;
CREATE TABLE round_items (
    round_id INTEGER NOT NULL REFERENCES rounds,
    text_id INTEGER NOT NULL REFERENCES texts,
    position INTEGER NOT NULL,
    shared INTEGER NOT NULL,
    draw_id INTEGER REFERENCES draws,
    weight REAL,
    number INTEGER NOT NULL DEFAULT 0,  -- its place in the draw, from 1
    passed_over TEXT NOT NULL DEFAULT '[]',  -- JSON: ids
    picked INTEGER NOT NULL DEFAULT 0,  -- by a model, in place of a drawn item
    PRIMARY KEY (round_id, text_id)
) WITHOUT ROWID;
CREATE INDEX round_items_in_order ON round_items (round_id, position, shared);
CREATE INDEX round_items_by_text ON round_items (text_id);

-- Whoever has left the team keeps their codes, and gets no more items.
ALTER TABLE people ADD COLUMN departed TEXT;

-- A number for everything that a text shows, so that their sum is the corpus's fingerprint.
ALTER TABLE texts ADD COLUMN digest INTEGER NOT NULL DEFAULT 0;
CREATE INDEX texts_by_digest ON texts (digest) WHERE removal_id IS NULL;
CREATE INDEX texts_by_hash ON texts (hash);

-- An upload is a delivery of texts.
ALTER TABLE uploads ADD COLUMN columns TEXT NOT NULL DEFAULT '[]';  -- JSON: those in `bodies.meta`

-- The texts of an upload that the study had already, or whose id was another text's.
CREATE TABLE holdings (
    upload_id INTEGER NOT NULL REFERENCES uploads,
    text_id INTEGER NOT NULL REFERENCES texts,
    key TEXT NOT NULL,  -- of its id in the upload
    PRIMARY KEY (upload_id, text_id)
) WITHOUT ROWID;
CREATE INDEX holdings_by_key ON holdings (key);
CREATE INDEX holdings_by_text ON holdings (text_id);

-- JSON: for texts, the rule that later texts must pass too. For a variable, its identity.
ALTER TABLE removals ADD COLUMN rule TEXT;

-- A memo is on the study, on a text, or on a passage of a text.
CREATE TABLE memos (
    id INTEGER PRIMARY KEY,
    text_id INTEGER REFERENCES texts,
    start INTEGER,
    "end" INTEGER,
    body TEXT NOT NULL,
    person_id INTEGER NOT NULL REFERENCES people,
    time TEXT NOT NULL,
    changed TEXT NOT NULL,
    removal_id INTEGER REFERENCES removals
);
CREATE INDEX memos_by_text ON memos (text_id);

-- People's word on whether two reports are of one event. The latest on a pair counts.
CREATE TABLE report_links (
    id INTEGER PRIMARY KEY,
    text_id INTEGER NOT NULL REFERENCES texts,
    event TEXT NOT NULL,  -- as in reports.csv
    other_text_id INTEGER NOT NULL REFERENCES texts,
    other_event TEXT NOT NULL,
    starts TEXT NOT NULL,  -- JSON: for each of the two, where its event's passages began
    same INTEGER,  -- NULL takes the earlier word back
    person_id INTEGER NOT NULL REFERENCES people,
    time TEXT NOT NULL
);
