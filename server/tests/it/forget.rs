//! What is forgotten leaves every file that Recall keeps and does not come back. Everything else stays.

use std::{fs, io::Write, path::Path};

use serde_json::json;

use crate::{
    home::{Home, event, execute, noise, prompt, text, write},
    kill::{Ending, Killer},
    memory::key,
    session::append,
    stress::{MOST_EXTRA_ROUNDS, amount},
};

const SECRET: &str = "pä\"ss/zq9xk4v7w";

/// The ids of all turns, newest first.
fn turn_ids(home: &Home) -> Vec<String> {
    let turns = home.json(&["prompts"]);
    turns.as_array().unwrap().iter().map(|turn| turn["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_text_goes_from_everywhere_and_does_not_come_back() {
    let home = Home::new();
    let mut session = home.session("s1");
    let typed = format!("Log in with {SECRET}");
    home.hook(prompt(&session, &typed));
    session.turn(&typed, "The walrus is in.").tool("Bash", json!({}), &json!({ "echo": SECRET }).to_string());
    home.write(".claude/projects/shop/s1/tool-results/out.txt", SECRET);
    home.ok(&["remember", &typed, "--source", "me", "--evidence", "none"]);
    home.ok(&["import"]);

    // A rewritten file leaves an earlier generation, and a delete leaves a snapshot.
    let escaped = fs::read_to_string(&session.file).unwrap().replace('ä', "\\u00e4");
    fs::write(&session.file, escaped).unwrap();
    session.turn("Throw this away", "Fine.");
    home.ok(&["delete", &home.newest_id(), "-y"]);
    let _server = home.serve();
    let before = home.newest_id();

    assert!(home.fails(&["forget", "--text", SECRET]).contains("Add -y"));
    assert!(!home.holding("zq9xk4v7w").is_empty());

    let mut forget = home.command("recall", &["forget", "--stdin", "-y"]).spawn().unwrap();
    writeln!(forget.stdin.take().unwrap(), "\u{feff}{SECRET} ").unwrap();
    let output = forget.wait_with_output().unwrap();
    assert!(text(&output.stdout).contains("s1.jsonl"));

    // Equal prompts are told apart by their times.
    session.at = recall_config::dates::now();
    home.hook(prompt(&session, &typed));
    session.turn(&typed, "Again.");
    home.hook(event("PreCompact", &session));
    assert_eq!(home.prompts().len(), 2);
    home.assert_nowhere("zq9xk4v7w");
    assert_eq!(home.json(&["search", "walrus"])[0]["id"], before);

    let files = home.files("archive").len();
    home.ok(&["forget", "--sources", "-y"]);
    home.ok(&["import"]);
    let source = text(&fs::read(&session.file).unwrap());
    assert!(!source.contains("zq9xk4v7w"));
    assert_eq!(home.files("archive").len(), files);
    home.assert_archived(&[&session]);
}

#[test]
fn a_text_that_is_also_part_of_a_records_shape_goes_only_from_its_words() {
    let home = Home::new();
    home.session("s1").turn("first", "The walrus assistant has no timestamp.");

    for text in ["assistant", "timestamp"] {
        home.ok(&["forget", "--text", text, "-y"]);
    }
    assert!(home.ok(&["show", &home.newest_id()]).contains("The walrus ********* has no *********."));
    assert!(home.fails(&["forget", "--text", "abc", "-y"]).contains("6 to"));

    home.session("s2").prompt("<bash-input>ls</bash-input>");
    assert!(home.fails(&["forget", "--text", "bash-input", "-y"]).contains("break other turns"));

    assert!(home.fails(&["forget", "-y"]).contains("nothing was named"));
    assert!(home.ok(&["search", "walrus"]).contains("first"));
}

#[test]
fn a_turn_goes_with_its_copies_and_its_neighbours_stay() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("first", "kept");

    let typed = "Tell me of the narwhal";
    home.hook(prompt(&session, typed));
    let queued = json!({ "type": "queue-operation", "operation": "enqueue", "content": typed });
    append(&session.file, format!("{queued}\n").as_bytes());
    let history_line = json!({ "display": typed, "timestamp": session.at, "sessionId": "s1" });
    home.write(".claude/history.jsonl", history_line.to_string());
    session.turn(typed, "A narwhal is a whale.").tool("Bash", json!({ "command": "narwhal" }), "narwhal");
    session.turn("third", "kept");
    fs::copy(&session.file, session.file.with_file_name("fork.jsonl")).unwrap();

    let mut neighbours = turn_ids(&home);
    let narwhal = neighbours.remove(1);
    home.ok(&["tag", &narwhal, "narwhal"]);

    home.ok(&["forget", &narwhal, "-y"]);
    fs::copy(&session.file, session.file.with_file_name("later-fork.jsonl")).unwrap();
    home.ok(&["import", "--rebuild"]);

    assert_eq!(turn_ids(&home), neighbours);
    home.assert_nowhere("narwhal");
    for id in &neighbours {
        assert_eq!(home.json(&["show", id])["segments"].as_array().unwrap().len(), 1);
    }

    session.turn("fourth", "ok");
    assert_eq!(home.prompts(), ["first", "third", "fourth"]);
}

#[test]
fn a_filtered_set_frees_its_space_and_takes_its_subagents() {
    let home = Home::new();
    let mut old = home.session("old");
    old.at -= 400 * recall_model::DAY;
    old.prompt("narwhal").tool("Bash", json!({}), &noise(400_000));
    let mut subagent = home.session("old");
    subagent.file = home.path(".claude/projects/shop/old/subagents/agent-a1.jsonl");
    subagent.write("user", json!("narwhal task"), json!({ "isSidechain": true, "uuid": "a1-0" }));
    home.write(".claude/projects/shop/old/custom-title.json", r#"{"customTitle": "narwhal"}"#);
    home.session("new").turn("stays", "ok");

    home.ok(&["forget", "--until", "100d", "-y"]);

    assert_eq!(home.prompts(), ["stays"]);
    home.assert_nowhere("narwhal");
    assert!(home.json(&["stats"])["archive_bytes"].as_u64().unwrap() < 10_000);
}

#[test]
fn killed_halfway_it_finishes_at_the_next_sweep_and_harms_nothing() {
    let rounds = amount("RECALL_KILL_ROUNDS", 8);
    let mut killer = Killer::default();
    let mut was_caught_halfway = false;

    for round in 0..rounds + MOST_EXTRA_ROUNDS {
        was_caught_halfway |= kill_a_forget(&mut killer);
        if round >= rounds && was_caught_halfway {
            return;
        }
    }

    panic!("no kill came between the rule and the end of the erasing");
}

/// Returns whether the kill left the rule written and the text still in the archive.
fn kill_a_forget(killer: &mut Killer) -> bool {
    const WORD: &str = "zq9xk4v7w";
    let home = Home::new();
    for id in ["a", "b", "c"] {
        home.session(id).turn(&format!("{id} {WORD}"), "walrus").tool("Bash", json!({}), &noise(60_000));
    }
    home.ok(&["import"]);
    fs::remove_dir_all(home.path(".claude")).unwrap();

    let ending = killer.run(&home, || home.command("recall", &["forget", "--text", WORD, "-y"]).spawn().unwrap());
    let has_rule = home.files("archive/rules").iter().any(|file| file.extension() == Some("json".as_ref()));
    let is_in_archive = || home.holding(WORD).iter().any(|file| file.starts_with(home.data.join("archive")));
    let is_halfway = ending == Ending::KilledMidway && has_rule && is_in_archive();
    if is_halfway {
        assert!(!home.ok(&["search", "walrus", "--raw", "--json"]).contains(WORD));
        assert!(is_in_archive(), "a search erased something");
    }

    assert_eq!(home.prompts().len(), 3);
    assert_eq!(home.holding(WORD).is_empty(), has_rule);
    assert_eq!(home.json(&["search", "walrus"]).as_array().unwrap().len(), 3);
    home.ok(&["verify"]);
    is_halfway
}

#[test]
fn a_listed_credential_can_be_erased_unseen() {
    let home = Home::new();
    home.session("s1").prompt("env").tool("Bash", json!({}), &format!("TOKEN={}", key())).turn(&key(), "ok");

    let found = home.json(&["secrets"]);
    assert_eq!(found.as_array().unwrap().len(), 1);
    assert_eq!(found[0]["turns"].as_array().unwrap().len(), 2);

    home.ok(&["forget", "--secret", found[0]["id"].as_str().unwrap(), "-y"]);
    assert_eq!(home.json(&["secrets"]), json!([]));
    home.assert_nowhere("x7Qm");
}

#[test]
fn an_excluded_project_leaves_nothing_even_when_the_settings_have_a_typo() {
    for typo in ["", "prot = 1"] {
        let home = Home::new();
        write(&home.data.join("config.toml"), format!("exclude = ['~/hush']\n{typo}"));
        let hush = home.path("hush/src");
        let mut secret = home.session("s1");
        let mut open = home.session("s2");

        secret.cwd.clone_from(&hush);
        home.hook(prompt(&secret, "narwhal"));
        secret.turn("narwhal", "narwhal");
        home.hook(event("PreCompact", &secret));

        open.turn("open", "ok");
        open.cwd.clone_from(&hush);
        open.turn("narwhal, after a move", "ok");
        write_other_traces(&home, &hush);

        assert!(home.command("recall-sweep", &[]).status().unwrap().success());
        write(&home.data.join("config.toml"), "exclude = ['~/hush']");
        fs::remove_dir_all(home.path(".codex/sessions")).unwrap();
        home.ok(&["import", "--rebuild"]);

        assert_eq!(home.prompts(), ["See walrus", "open"]);
        home.assert_nowhere("narwhal");
        home.ok(&["verify"]);
    }
}

/// Puts "narwhal" in the other files that work in `hush` leaves behind, and "walrus" in a paste made elsewhere.
fn write_other_traces(home: &Home, hush: &Path) {
    let pasted = |hash: &str, folder: &Path, text: &str| {
        json!({
            "display": format!("{text} [Pasted text #1]"),
            "timestamp": 1_700_000_000_000_i64,
            "project": folder,
            "sessionId": hash,
            "pastedContents": { "1": { "contentHash": hash } },
        })
    };
    let excluded = pasted("aa", hush, "narwhal");
    let kept = pasted("bb", &home.path("shop"), "See");
    home.write(".claude/history.jsonl", format!("{excluded}\n{kept}\n"));

    let header = json!({ "type": "session_meta", "payload": { "id": "c1", "cwd": hush } });
    home.write(".codex/sessions/rollout.jsonl", header.to_string());
    home.write(".codex/history.jsonl", r#"{"session_id": "c1", "ts": 1700000000, "text": "narwhal"}"#);

    home.write(".claude/paste-cache/aa.txt", "narwhal");
    home.write(".claude/paste-cache/bb.txt", "walrus");
    home.write(".claude/projects/shop/s1/tool-results/a.txt", "narwhal");
}

#[test]
fn a_whole_text_goes_after_part_of_it_has() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("Use narwhal-zq9xk4v7w-walrus", "ok");

    home.ok(&["forget", "--text", "zq9xk4v7w", "-y"]);
    home.ok(&["forget", "--text", "narwhal-zq9xk4v7w-walrus", "-y"]);
    session.turn("next", "ok");

    assert_eq!(home.prompts(), [format!("Use {}", "*".repeat(24)), "next".to_owned()]);
    home.assert_nowhere("narwhal");
    home.assert_nowhere("walrus");
}

#[test]
fn a_turn_that_only_the_hook_had_seen_stays_forgotten_and_its_repeats_stay() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.at -= recall_model::MINUTE;
    session.turn("go on", "walrus");

    home.hook(prompt(&session, "go on"));
    session.at = recall_config::dates::now();
    home.ok(&["forget", &home.newest_id(), "-y"]);
    session.turn("go on", "narwhal");
    session.at = recall_config::dates::now() + 1;
    session.turn("go on", "otter");

    assert_eq!(home.prompts(), ["go on", "go on"]);
    home.assert_nowhere("narwhal");
}

#[test]
fn an_older_tools_turn_goes_alone_and_for_good() {
    let home = Home::new();
    let rows = "(1, 'go on', '12:00', 'walrus'), (2, 'go on', '12:01', 'narwhal'), (3, 'go on', '12:02', 'otter')";
    let create = "CREATE TABLE prompts (id INTEGER PRIMARY KEY, session_id, cwd, prompt, created_at, response)";
    let insert = format!(
        "INSERT INTO prompts
         SELECT column1, 'a', '/w', column2, '2026-01-12T' || column3 || ':00', column4
         FROM (VALUES {rows})"
    );
    let database = home.write(".claude/prompts.db", "");
    execute(&database, &format!("{create}; {insert}"));
    home.ok(&["migrate"]);

    let hits = home.json(&["search", "narwhal"]);
    home.ok(&["forget", hits[0]["id"].as_str().unwrap(), "-y"]);

    // This one is forgotten before its copy is taken over, and after a text in it.
    home.session("b").turn("Use zq9xk4v7w", "dolphin");
    home.ok(&["forget", "--text", "zq9xk4v7w", "-y"]);
    home.ok(&["forget", &home.newest_id(), "-y"]);
    execute(&database, "INSERT INTO prompts VALUES (4, 'b', '/w', 'Use zq9xk4v7w', '2026-01-13T12:00:00', 'dolphin')");
    home.ok(&["migrate"]);

    assert_eq!(home.prompts(), ["go on", "go on"]);
    home.assert_nowhere("narwhal");
    home.assert_nowhere("dolphin");
}

#[test]
fn a_sessions_shell_lines_go_with_it_and_a_shared_paste_stays() {
    let home = Home::new();
    let line = |session: &str, text: &str, at: i64| {
        json!({
            "display": text,
            "timestamp": 1_700_000_000_000 + at,
            "project": "/w",
            "sessionId": session,
            "pastedContents": { "1": { "contentHash": "aa" } },
        })
    };
    let lines =
        [line("s1", "A [Pasted text #1]", 0), line("s1", "!echo narwhal", 1), line("s2", "B [Pasted text #1]", 2)];
    home.write(".claude/history.jsonl", lines.map(|line| format!("{line}\n")).concat());
    home.write(".claude/paste-cache/aa.txt", "walrus");

    home.ok(&["forget", "s1", "-y"]);

    assert_eq!(home.prompts(), ["B walrus"]);
    home.assert_nowhere("narwhal");
}

#[test]
fn damage_is_not_hidden_by_forgetting_and_keeps_nothing_forgotten() {
    for has_source in [true, false] {
        let home = Home::new();
        let mut session = home.session("s1");
        session.turn("first zq9xk4v7w", "ok");
        home.ok(&["import"]);
        session.turn("second zq9xk4v7w", "ok");
        home.ok(&["import"]);

        let archived = home.files("archive").remove(0);
        let source = fs::read(&session.file).unwrap();
        let mut bytes = fs::read(&archived).unwrap();
        let place = bytes.len() - 6;
        bytes[place] ^= 1;
        fs::write(&archived, bytes).unwrap();
        if !has_source {
            fs::remove_file(&session.file).unwrap();
        }

        home.ok(&["forget", "--text", "zq9xk4v7w", "-y"]);
        home.assert_nowhere("zq9xk4v7w");
        assert_eq!(home.run(&["verify"]).status.success(), has_source);

        fs::write(&session.file, source).unwrap();
        home.ok(&["import", "--rebuild"]);
        home.ok(&["verify"]);
        assert_eq!(home.prompts().len(), 2);
        home.assert_nowhere("zq9xk4v7w");
    }
}

#[test]
fn a_folder_does_not_take_others_that_start_like_it() {
    let home = Home::new();
    for name in ["client", "client-portal"] {
        let mut session = home.session(name);
        session.cwd = home.path(name);
        session.turn(name, "ok");
    }

    home.ok(&["forget", "-p", home.path("client").to_str().unwrap(), "-y"]);

    assert_eq!(home.prompts(), ["client-portal"]);
    assert!(home.ok(&["forget", "-p", "nowhere", "-y"]).starts_with("No turn matches"));
}

#[test]
fn an_empty_filter_erases_nothing() {
    let home = Home::new();
    home.session("s1").turn("stays", "ok");

    for arguments in [&["-p", ""][..], &["-p", "/"], &["--machine", " "], &["--tag", "#"], &[""]] {
        let error = home.fails(&[&["forget", "-y"], arguments].concat());
        assert!(error.contains("empty value"), "{arguments:?}");
    }

    assert_eq!(home.prompts(), ["stays"]);
}

#[test]
fn verify_names_a_damaged_rule() {
    let home = Home::new();
    home.session("s1").turn("first", "walrus");
    home.ok(&["forget", "--text", "walrus", "-y"]);
    fs::write(&home.files("archive/rules")[0], "{").unwrap();

    let output = home.run(&["verify"]);

    assert!(!output.status.success());
    assert!(text(&output.stdout).contains("archive/rules"));
}
