-- Everything here is derived from the archive and the library.
-- The ids of files and sessions are hashes of their names, so rows can be made without asking.

CREATE TABLE files (
    id              INTEGER PRIMARY KEY,
    key             TEXT NOT NULL,
    source_size     INTEGER NOT NULL,
    source_modified INTEGER NOT NULL,
    length          INTEGER NOT NULL,
    stored_size     INTEGER NOT NULL
) STRICT;

-- What was excluded when the files were last judged.
CREATE TABLE exclusions (entry TEXT PRIMARY KEY) STRICT;

CREATE TABLE accounts (file INTEGER PRIMARY KEY, account TEXT NOT NULL) STRICT;

-- Where the reading of a large file can go on when it grows. `state` is compressed JSON.
CREATE TABLE checkpoints (
    file     INTEGER PRIMARY KEY,
    -- Set if part of the file was passed over: the time by which all of it should be read again.
    check_by INTEGER,
    state    BLOB NOT NULL
) STRICT;

CREATE TABLE transcripts (
    file            INTEGER PRIMARY KEY,
    session         INTEGER NOT NULL,
    agent           TEXT NOT NULL,
    subagent_id     TEXT,
    cwd             TEXT NOT NULL,
    -- The git remote that the agent recorded.
    remote          TEXT,
    first_at        INTEGER NOT NULL,
    last_at         INTEGER NOT NULL,
    title           TEXT,
    title_is_custom INTEGER NOT NULL,
    forked_from     TEXT,
    -- It opens with a summary of some other session.
    is_continuation INTEGER NOT NULL,
    undoes_from     INTEGER,
    rewound         TEXT NOT NULL,
    -- For a subagent: the turn that started it, the files it changed, its tokens, its work and its words.
    turn_key        TEXT,
    changed_files   TEXT NOT NULL,
    tokens          TEXT NOT NULL,
    work            TEXT NOT NULL,
    words           BLOB
) STRICT;
CREATE INDEX transcripts_by_session ON transcripts (session);
CREATE INDEX transcripts_by_subagent ON transcripts (subagent_id) WHERE subagent_id IS NOT NULL;
CREATE INDEX continuations ON transcripts (cwd) WHERE is_continuation;
CREATE INDEX transcripts_by_cwd ON transcripts (cwd, first_at);
CREATE INDEX telling_folders ON transcripts (cwd, first_at, remote) WHERE remote IS NOT NULL OR instr(cwd, 'worktrees');
CREATE INDEX transcripts_by_turn ON transcripts (turn_key) WHERE turn_key IS NOT NULL;

CREATE TABLE titles (session INTEGER PRIMARY KEY, title TEXT NOT NULL, file_key TEXT NOT NULL, generation INTEGER NOT NULL) STRICT;

CREATE TABLE sessions (
    id            INTEGER PRIMARY KEY,
    agent         TEXT NOT NULL,
    session_id    TEXT NOT NULL,
    project       TEXT NOT NULL DEFAULT '',
    title         TEXT NOT NULL DEFAULT '',
    -- A person gave it its title.
    has_chosen_title INTEGER NOT NULL DEFAULT 0,
    started_at    INTEGER NOT NULL DEFAULT 0,
    ended_at      INTEGER NOT NULL DEFAULT 0,
    turn_count    INTEGER NOT NULL DEFAULT 0,
    forked_from   TEXT,
    -- Its turns, sightings or subagents changed, and have yet to be joined.
    unsettled     INTEGER NOT NULL DEFAULT 1
) STRICT;
CREATE INDEX sessions_by_name ON sessions (session_id);
CREATE INDEX sessions_by_time ON sessions (ended_at, session_id);
CREATE INDEX sessions_by_project ON sessions (project);
CREATE INDEX sessions_by_parent ON sessions (forked_from) WHERE forked_from IS NOT NULL;
CREATE INDEX unsettled_sessions ON sessions (id) WHERE unsettled;

CREATE TABLE turns (
    -- The first free number from sort_at on. Full text is then in time order, so a search for the newest can stop early.
    slot           INTEGER PRIMARY KEY,
    -- The id of the sighting that the row was made from, and the id that is shown.
    key            TEXT NOT NULL UNIQUE,
    id             TEXT NOT NULL,
    session        INTEGER NOT NULL,
    machine        TEXT NOT NULL,
    sort_at        INTEGER NOT NULL,
    at             INTEGER NOT NULL,
    ended_at       INTEGER NOT NULL,
    -- The number of its tokens, a hash of its opening, and a number that differs in few bits for a like opening.
    length         INTEGER NOT NULL,
    opening        INTEGER NOT NULL,
    likeness       INTEGER NOT NULL,
    -- NULL if no transcript holds the prompt.
    file           INTEGER,
    -- Which generation that file was. The hook may have retired it since.
    generation     INTEGER NOT NULL,
    position       INTEGER NOT NULL,
    span_start     INTEGER NOT NULL,
    span_end       INTEGER NOT NULL,
    -- Of several transcripts that hold a turn, the one with the lowest claim has it.
    claim          BLOB NOT NULL,
    digest         INTEGER NOT NULL,
    -- A digest of the subagents and edits that its full text includes.
    extras         INTEGER NOT NULL DEFAULT 0,
    segment_count  INTEGER NOT NULL,
    rewound        INTEGER NOT NULL DEFAULT 0,
    ordinal        INTEGER,
    prompt_id      TEXT,
    cwd            TEXT NOT NULL,
    -- The other folders that its work moved into, or NULL.
    visited        TEXT,
    -- NULL unless it was typed in another repository than its session's.
    own_project    TEXT,
    is_typed_elsewhere INTEGER NOT NULL DEFAULT 0,
    branch         TEXT,
    model          TEXT,
    tokens         TEXT NOT NULL,
    -- NULL unless it started a subagent.
    subagents      TEXT,
    changed_files  TEXT NOT NULL,
    -- How it ended, its tool calls and its commits.
    work           TEXT NOT NULL,
    -- The tokens and work of the subagents whose steps are inside it, or NULL.
    traces         TEXT,
    has_prompt     INTEGER NOT NULL,
    -- Another agent copied it from a session that may be here too.
    is_imported    INTEGER NOT NULL,
    -- The id under which the first release showed its records, if that was not its own.
    former_id      TEXT,
    -- Hashes of the plan that it put before the person, and of the one that its prompt hands over.
    proposed_plan  INTEGER,
    followed_plan  INTEGER
) STRICT;
CREATE INDEX unprompted_turns ON turns (session) WHERE NOT has_prompt;
CREATE INDEX imported_turns ON turns (at) WHERE is_imported;
CREATE INDEX turns_by_former_id ON turns (former_id, key) WHERE former_id IS NOT NULL;
CREATE INDEX proposed_plans ON turns (proposed_plan) WHERE proposed_plan IS NOT NULL;
CREATE INDEX followed_plans ON turns (followed_plan) WHERE followed_plan IS NOT NULL;
-- It has all that the list asks of the turns that it passes over on the way to a page.
CREATE INDEX turns_by_time ON turns (sort_at, key, session, has_prompt);
CREATE INDEX turns_by_session ON turns (session, sort_at, key);
-- All that ranking reads of a turn. A search looks up thousands, and these are a fifth of a row's size.
-- No filter names the second column, or SQLite would seek once for each of that filter's values.
CREATE INDEX turns_to_rank ON turns (slot, length, position, at, opening, likeness, session, key);
CREATE INDEX turns_by_opening ON turns (opening);
CREATE INDEX turns_by_file ON turns (file, position);
CREATE INDEX turns_by_own_project ON turns (own_project, session) WHERE own_project IS NOT NULL;

-- Every folder that a session has been in.
CREATE TABLE folders (path TEXT NOT NULL, session INTEGER NOT NULL, PRIMARY KEY (path, session)) STRICT, WITHOUT ROWID;

-- The secrets that were found anywhere in a session, and so are hidden throughout it.
CREATE TABLE secrets (session INTEGER NOT NULL, value TEXT NOT NULL, PRIMARY KEY (session, value)) STRICT, WITHOUT ROWID;

-- What snippets are cut from. `response` is compressed.
CREATE TABLE texts (slot INTEGER PRIMARY KEY, prompt TEXT NOT NULL, response BLOB NOT NULL) STRICT;

-- Every other id that leads to a turn: prompts seen outside transcripts, former prompts and subagents.
CREATE TABLE sightings (
    id          TEXT PRIMARY KEY,
    source      TEXT NOT NULL,
    session     INTEGER NOT NULL,
    -- The line named no session, and no transcript has been found to cover it.
    is_stray    INTEGER NOT NULL,
    agent       TEXT NOT NULL,
    machine     TEXT NOT NULL,
    at          INTEGER NOT NULL,
    prompt_id   TEXT,
    cwd         TEXT NOT NULL,
    turn_key    TEXT,
    matched_by  TEXT,
    -- It names only this part of the turn, which starts at a demoted prompt. No turn has a part 0.
    part        INTEGER,
    -- For a former id, that of the turn which gave it. The lowest holds.
    claim       BLOB,
    same_as     TEXT,
    text        TEXT NOT NULL
) STRICT;
CREATE INDEX sightings_by_session ON sightings (session);
CREATE INDEX sightings_by_turn ON sightings (turn_key);
CREATE INDEX stray_sightings ON sightings (cwd, at) WHERE is_stray;

-- Text arrives already split into tokens, with spaces between them.
CREATE VIRTUAL TABLE words USING fts5 (
    prompt, prose, tools, subagents, content = '', contentless_delete = 1, tokenize = 'ascii'
);
INSERT INTO words (words, rank) VALUES ('hashsize', 6291456), ('automerge', 8);

-- The output of a turn, or else of a file: a subagent's transcript, or a side file that a result spilled into.
CREATE TABLE outputs (
    number     INTEGER PRIMARY KEY,
    slot       INTEGER UNIQUE,
    file       INTEGER UNIQUE,
    -- For a side file, a hash of its name.
    spill      INTEGER,
    -- Some of the text is in no index.
    is_clipped INTEGER NOT NULL
) STRICT;
CREATE INDEX clipped_outputs ON outputs (number) WHERE is_clipped;
-- The side files that each output points to.
CREATE TABLE spills (output INTEGER NOT NULL, name INTEGER NOT NULL, PRIMARY KEY (output, name)) STRICT, WITHOUT ROWID;
CREATE INDEX spills_by_name ON spills (name);
-- Each output's distinct words, and a filter of the words that follow one another in it. They only pick candidates.
CREATE VIRTUAL TABLE output_words USING fts5 (
    words, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii'
);
INSERT INTO output_words (output_words, rank) VALUES ('hashsize', 6291456), ('automerge', 8);
CREATE TABLE output_pairs (number INTEGER PRIMARY KEY, pairs BLOB NOT NULL) STRICT;

-- The commands and decisions that go with an output, as compressed JSON.
CREATE TABLE deeds (
    number        INTEGER PRIMARY KEY,
    has_failure   INTEGER NOT NULL,
    has_decision  INTEGER NOT NULL,
    deeds         BLOB NOT NULL
) STRICT;

-- Every word of the conversations, so that a misspelt or half-typed one finds its stem.
CREATE TABLE spellings (word TEXT PRIMARY KEY, stem TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- How much of the library has been taken in, and a number that moves whenever a session is settled.
CREATE TABLE progress (library TEXT NOT NULL, revision INTEGER NOT NULL) STRICT;
INSERT INTO progress VALUES ('{}', random() >> 8);

-- One row per API response, however many records and files repeat it. A subagent's has no turn_key.
CREATE TABLE responses (
    id          INTEGER NOT NULL UNIQUE,
    turn_key    TEXT,
    file        INTEGER NOT NULL,
    at          INTEGER NOT NULL,
    model       TEXT NOT NULL,
    input       INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_1h    INTEGER NOT NULL,
    fast        INTEGER NOT NULL,
    -- In US dollars, if the agent recorded it.
    cost        REAL,
    -- The same for responses that can be summed. They lie together, so that a total needs no sort.
    bundle      INTEGER NOT NULL,
    PRIMARY KEY (file, bundle, id)
) STRICT, WITHOUT ROWID;

-- Reports that have yet to be merged into `responses`, with the same columns and no key.
CREATE TABLE queued_responses AS SELECT * FROM responses;

-- Markdown files and notes. `stamp` changes when the source does.
CREATE TABLE documents (
    number  INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    stamp   TEXT NOT NULL,
    title   TEXT NOT NULL,
    tags    TEXT NOT NULL,
    project TEXT NOT NULL,
    at      INTEGER NOT NULL,
    text    TEXT NOT NULL
) STRICT;
CREATE VIRTUAL TABLE document_words USING fts5 (title, text, content = '', contentless_delete = 1, tokenize = 'ascii');
