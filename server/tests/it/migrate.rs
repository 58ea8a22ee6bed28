//! Taking over what older tools have kept.

use std::{fs, io::Write};

use serde_json::{Value, json};

use crate::home::{Home, execute};

/// The tables of the original Recall.
const ORIGINAL: &str = "
    CREATE TABLE prompts (
        id INTEGER PRIMARY KEY, session_id, cwd, prompt, created_at, response, msg_uuid, kind, match_kind, cc_turn_id
    );
    CREATE TABLE turn_segments (
        id INTEGER PRIMARY KEY, prompt_id, src_uuid, block_idx, seq, kind, name, tool_id, preview, body, is_error
    );
    CREATE TABLE segment_edits (prompt_id, src_uuid, block_idx, body);
    CREATE TABLE prompt_bookmarks (prompt_id INTEGER PRIMARY KEY);
    CREATE TABLE prompt_responses (prompt_id INTEGER PRIMARY KEY, response);
    CREATE TABLE tags (id INTEGER PRIMARY KEY, name);
    CREATE TABLE prompt_tags (prompt_id, tag_id);
    CREATE TABLE cwd_aliases (cwd, alias);";

const ROWS_WITH_MARKS: &str = "
    INSERT INTO prompts (id, session_id, cwd, prompt, created_at, response, kind) VALUES
        (1, 'a', '/w/shop', 'In winter', '2026-01-12T12:00:00', 'walrus', NULL),
        (2, 'a', '/w/shop', 'In summer', '2026-07-12T12:00:00', NULL, NULL),
        (3, 'a', '/w/shop', '<task-notification>done', '2026-07-12T12:01:00', 'otter', 'system'),
        (4, 'b', '/w/shop', 'With steps', '2026-07-13T12:00:00', NULL, 'human');
    INSERT INTO prompt_responses VALUES (2, 'narwhal');
    INSERT INTO turn_segments VALUES
        (1, 4, 'u4', 0, 0, 'text', NULL, NULL, '', 'draft', 0),
        (2, 99, 'gone', 0, 0, 'text', NULL, NULL, '', 'orphan', 0);
    INSERT INTO segment_edits VALUES (4, 'u4', 0, 'dolphin'), (99, 'gone', 0, 'orphan');
    INSERT INTO prompt_bookmarks VALUES (1);
    INSERT INTO tags VALUES (7, 'Keep');
    INSERT INTO prompt_tags VALUES (1, 7);
    INSERT INTO cwd_aliases VALUES ('/w/shop', 'Store')";

/// The one turn that a search for `word` finds.
fn turn(home: &Home, word: &str) -> Value {
    let hits = home.json(&["search", word]);
    assert_eq!(hits.as_array().unwrap().len(), 1, "{word}: {hits}");
    home.json(&["show", "--raw", hits[0]["id"].as_str().unwrap()])
}

#[track_caller]
fn assert_nothing_new(report: &Value) {
    for tool in report["tools"].as_array().unwrap() {
        for (kind, count) in tool["new"].as_object().unwrap() {
            assert_eq!(*count, 0, "{kind} in {tool}");
        }
    }
}

#[test]
fn the_original_recalls_only_copies_come_with_their_marks_and_their_own_dates_offset() {
    let mut home = Home::new();
    home.variables.push(("TZ", "EST5EDT,M3.2.0,M11.1.0".to_owned()));
    let database = home.write(".claude/prompts.db", "");
    execute(&database, &format!("PRAGMA journal_mode = WAL; {ORIGINAL} {ROWS_WITH_MARKS}"));
    for second in [0, 9] {
        home.write(
            &format!(".claude/recall-spool/prompts/179000000{second}000000000-ab.json"),
            r#"{"session_id": "c", "prompt": "yes"}"#,
        );
    }
    home.write(".claude/recall-spool/prompts/1-broken.json", "{");
    // The agent's own list of prompts outlives its transcripts too.
    home.write(
        ".claude/history.jsonl",
        r#"{"display": "In winter", "timestamp": 1768237200000, "project": "/w/shop", "sessionId": "a"}"#,
    );
    let before = fs::read(&database).unwrap();

    assert_eq!(home.json(&["migrate", "--dry-run"])["tools"][0]["found"]["prompts"], 5);
    assert!(!home.data.exists());

    assert_eq!(home.json(&["migrate"])["tools"][0]["skipped"].as_array().unwrap().len(), 2);
    assert_eq!(home.prompts(), ["In winter", "In summer", "With steps", "yes", "yes"]);

    let winter = turn(&home, "walrus");
    let summer = turn(&home, "narwhal");
    assert_eq!(winter["timestamp"], "2026-01-12T17:00:00.000Z");
    assert_eq!(summer["timestamp"], "2026-07-12T16:00:00.000Z");
    assert_eq!(winter["bookmarked"], true);
    assert_eq!(winter["tags"], json!(["Keep"]));
    assert_eq!(winter["project_name"], "Store");
    assert_eq!(turn(&home, "otter")["id"], summer["id"]);
    assert_eq!(turn(&home, "dolphin")["segments"][0]["original"], "draft");

    home.ok(&["bookmark", winter["id"].as_str().unwrap(), "--remove"]);
    assert_nothing_new(&home.json(&["migrate"]));
    home.ok(&["import", "--rebuild"]);
    assert_eq!(turn(&home, "walrus")["bookmarked"], false);
    assert!(fs::read(&database).unwrap() == before);
    assert!(!home.path(".claude/prompts.db-wal").exists());
}

#[test]
fn its_rows_join_its_archived_transcripts_and_keep_what_was_reworded() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("Rename the table", "Renamed.").turn("Add an index", "Added.").turn("Missed by the hook", "Fine.");

    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(&fs::read(&session.file).unwrap()).unwrap();
    home.write(".claude/recall-archive/shop/s1.jsonl.gz", gzip.finish().unwrap());
    fs::remove_file(&session.file).unwrap();

    let rows = "
        INSERT INTO prompts (session_id, prompt, created_at, response, msg_uuid, match_kind) VALUES
            ('s1', 'Rename the walrus table', '2020-01-01T00:00:00', 'Renamed.\n[tool: Bash]', 's1-0', 'exact'),
            ('s1', 'Add an index', '2020-01-01T00:00:01', 'Added. Mind the narwhal.', NULL, NULL),
            ('s1', 'Never sent', '2020-01-01T00:00:02', NULL, 's1-4', 'fuzzy');
        INSERT INTO segment_edits VALUES (1, 's1-1', 0, 'Renamed by an otter.')";
    execute(&home.path(".claude/prompts.db"), &format!("{ORIGINAL} {rows}"));

    home.ok(&["migrate"]);

    assert_eq!(home.prompts(), ["Never sent", "Rename the walrus table", "Add an index", "Missed by the hook"]);
    let renamed = turn(&home, "otter");
    assert_eq!(renamed["original_prompt"], "Rename the table");
    assert!(renamed["note"].is_null());
    assert!(turn(&home, "narwhal")["note"].as_str().unwrap().ends_with("Added. Mind the narwhal."));
    assert_nothing_new(&home.json(&["migrate"]));
}

#[test]
fn an_excluded_project_is_not_taken_over_even_if_its_folder_is_gone() {
    let home = Home::new();
    crate::home::write(&home.data.join("config.toml"), "exclude = ['/home/demo/payments-api']");
    home.write("vault.db", include_bytes!("../fixtures/claude-vault-0.1.0.db"));

    home.ok(&["migrate", "--vault", "vault.db"]);

    home.assert_nowhere("Charges are doubled");
}

#[test]
fn a_database_that_only_its_hook_wrote_is_enough() {
    let home = Home::new();
    let statements = "
        CREATE TABLE prompts (id, prompt, created_at, cwd, session_id);
        INSERT INTO prompts VALUES (1, 'Alone', 'never', NULL, NULL)";
    execute(&home.write(".claude/prompts.db", ""), statements);
    home.write(".recall.db", "not a database");

    assert_eq!(home.run(&["migrate"]).status.code(), Some(1));
    assert_eq!(home.prompts(), ["Alone"]);
}

/// The fixture is what claude-vault 0.1.0 made of the demo's Claude Code sessions.
#[test]
fn claude_vaults_own_database_gives_the_turns_that_were_typed() {
    const SESSION: &str = "6513270e-269e-4d37-b2a7-4de452e6b438";
    let home = Home::new();
    let real = include_bytes!("../fixtures/claude-vault-0.1.0.db");
    let path = home.write("vault.db", real);
    let vault = |arguments: &[&str]| home.json(&[&["--db", path.to_str().unwrap()], arguments].concat());
    let typed = || -> Vec<String> {
        let session = vault(&["show", SESSION]);
        let turns = session["turns"].as_array().unwrap();
        turns.iter().map(|turn| turn["prompt"].as_str().unwrap()[..7].to_owned()).collect()
    };

    // The subagent's task is filed first there, as if it had been typed.
    assert_eq!(typed(), ["Support", "Charges", "Do refu", "Commit "]);

    let hits = vault(&[
        "search",
        "lost_reply_charges_once",
        "-p",
        "payments/api",
        "-r",
        "assistant",
        "--until",
        "2026-03-01",
        "--include-tools",
    ]);
    assert!(hits[0]["prompt"].as_str().unwrap().starts_with("Charges"));
    assert!(hits[0]["content"].as_str().unwrap().contains("can no longer charge twice"));

    let transcript =
        include_str!("../../demo/claude/projects/-home-demo-payments-api/6513270e-269e-4d37-b2a7-4de452e6b438.jsonl");
    let copy = home.write(&format!("elsewhere/{SESSION}.jsonl"), transcript.replace("@DAY-1@", "2026-03-01"));
    vault(&["import-file", copy.to_str().unwrap(), "--project", "billing"]);
    assert_eq!(typed().len(), 4);
    assert_eq!(vault(&["list", "-p", "billing"])[0]["session_id"], SESSION);

    vault(&["delete", &SESSION[..8], "-y"]);
    vault(&["migrate", "--vault", path.to_str().unwrap()]);
    assert_eq!(vault(&["list", "-p", "billing"]), json!([]));
    assert!(fs::read(&path).unwrap() == real);
}

#[test]
fn the_skills_index_gives_lost_sessions_once() {
    let home = Home::new();
    home.session("kept").turn("Still here", "Yes.");
    let statements = "
        CREATE TABLE sessions (session_id, source, file_path, project, slug, timestamp, mtime);
        CREATE VIRTUAL TABLE messages USING fts5 (session_id UNINDEXED, role, text, tokenize = 'porter');
        CREATE VIRTUAL TABLE messages_cjk USING fts5 (session_id UNINDEXED, role, text, tokenize = 'trigram');
        INSERT INTO sessions (session_id, source, project, timestamp) VALUES
            ('lost', 'codex', '/w/shop', 1700000000000),
            ('kept', 'claude', '/w', 1);
        INSERT INTO messages VALUES
            ('lost', 'user', 'yes'),
            ('lost', 'assistant', 'walrus'),
            ('kept', 'user', 'Still here'),
            ('lost', 'user', '<turn_aborted>'),
            ('lost', 'user', 'yes'),
            ('lost', 'assistant', '결제 완료');
        INSERT INTO messages_cjk VALUES ('lost', 'assistant', '결제 완료')";
    execute(&home.path(".recall.db"), statements);

    home.ok(&["migrate"]);

    assert_eq!(home.prompts(), ["yes", "yes", "Still here"]);
    let last = turn(&home, "결제");
    assert_eq!(last["agent"], "codex");
    assert_eq!(last["segments"].as_array().unwrap().len(), 1);
    assert_ne!(last["id"], turn(&home, "walrus")["id"]);
    assert_nothing_new(&home.json(&["migrate"]));
}

#[test]
fn old_hooks_are_retired_on_request_and_the_kit_is_still_found() {
    let home = Home::new();
    home.write(
        "my kit/episodes/2026-02-03-queues.md",
        "---\ndate: 2026-02-03\nsource: codex\nevidence: a: b\ntags: [ops, q]\n---\n\nWalruses queue.\n",
    );
    home.write("my kit/corpus.txt", "# mine\nnotes|~/notes/*.md\nall|episodes/*.md\nbroken\n");
    home.write("my kit/hook-exclude.txt", "diary\n");
    home.write("notes/a.md", "narwhal");
    home.write(".claude/skills/recall/scripts/recall.py", "");
    home.write(".claude/skills/recall/SKILL.md", "old");
    let hooks =
        ["python3 '$HOME/my kit/hooks/claude-recall-hook.py'", "python3 $HOME/.claude/hooks/log_prompt.py", "mine"]
            .map(|command| json!({ "command": command }));
    let settings = json!({ "hooks": { "UserPromptSubmit": [{ "hooks": hooks }] } });
    let settings_file = home.write(".claude/settings.json", settings.to_string());
    let hooks_left = || -> Vec<&str> {
        let settings = fs::read_to_string(&settings_file).unwrap();
        ["claude-recall-hook", "log_prompt", "mine"].into_iter().filter(|name| settings.contains(*name)).collect()
    };

    let advice = home.ok(&["install", "--no-service"]);
    assert!(advice.contains("recall migrate"));
    assert!(advice.contains("--retire-old"));
    assert_eq!(hooks_left(), ["claude-recall-hook", "log_prompt", "mine"]);

    home.ok(&["install", "--no-service", "--retire-old"]);
    assert_eq!(hooks_left(), ["claude-recall-hook", "mine"]);
    assert!(fs::read_to_string(home.path(".claude/skills/recall/SKILL.md")).unwrap().contains("recall search"));

    home.ok(&["install", "--no-service", "--retire-old", "--memory"]);
    assert_eq!(hooks_left(), ["mine"]);

    assert_eq!(home.json(&["migrate"])["tools"][0]["skipped"].as_array().unwrap().len(), 1);
    let notes = home.json(&["docs", "search", "walrus"]);
    assert_eq!(notes.as_array().unwrap().len(), 1);
    assert_eq!(notes[0]["tags"], json!(["ops", "q"]));
    assert_eq!(notes[0]["timestamp"], "2026-02-03T00:00:00.000Z");
    assert_eq!(home.json(&["docs", "search", "narwhal"])[0]["tags"], json!(["notes"]));
    assert_eq!(home.json(&["config"])["memory"]["exclude"], json!(["diary"]));
    assert_nothing_new(&home.json(&["migrate"]));
}

#[test]
fn a_damaged_vault_is_named_and_not_taken_for_an_empty_one() {
    let real = include_bytes!("../fixtures/claude-vault-0.1.0.db");
    for bytes in [&real[..real.len() / 2], &real[7..]] {
        let home = Home::new();
        let vault = home.write("vault.db", bytes);

        let error = home.fails(&["--db", vault.to_str().unwrap(), "list"]);
        assert!(error.contains("vault.db cannot be read"), "{error}");
        assert!(!error.contains("index"), "{error}");
    }
}
