//! What a sweep makes of transcripts that grow, change, move or have side files.

use std::{fs, time::Instant};

use recall_config::Config;
use recall_history::verify;
use recall_ingest::Sweep;
use serde_json::json;

use crate::{Home, session::append};

#[tokio::test]
async fn a_sweep_does_only_the_work_that_changed() {
    let home = Home::new().await;
    let mut busy = home.session("busy", 1);
    for number in 0..30 {
        busy.turn(&format!("step {number}"), "ok");
    }
    home.session("quiet", 2).turn("hello", "hi");
    assert_eq!(home.sweep().await.turns_written, 31);

    let again = home.sweep().await;
    assert_eq!(again.files_parsed, 0);
    assert_eq!(again.turns_written, 0);
    assert_eq!(again.sessions_changed, 0);

    let before = fs::metadata(&busy.file).unwrap().len();
    busy.turn("one more", "ok");
    let grown = home.sweep().await;
    assert_eq!(grown.files_parsed, 1);
    assert_eq!(grown.turns_written, 1);
    assert_eq!(grown.sessions_changed, 1);
    assert_eq!(grown.bytes_archived, fs::metadata(&busy.file).unwrap().len() - before);
}

#[tokio::test]
async fn an_exclusion_costs_no_second_parse_of_a_transcript_that_it_spares() {
    let home = Home::new().await;
    let settings = format!("exclude = [{:?}]", home.path().join("hush"));
    fs::write(home.store.folder().join("config.toml"), settings).unwrap();

    let mut hushed = home.session("hushed", 1);
    hushed.cwd = home.path().join("hush");
    hushed.turn("a secret plan", "ok");
    let mut open = home.session("open", 1);
    open.turn("first", "ok");
    assert_eq!(home.prompts().await, ["first"]);

    open.turn("second", "ok");
    let report = home.sweep().await;
    assert_eq!(report.files_parsed, 1);
    assert_eq!(report.files_parsed_twice, 0);
}

#[tokio::test]
async fn a_copied_turn_belongs_where_it_was_typed_whichever_file_comes_first() {
    let home = Home::new().await;
    let mut original = home.session("b-original", 3);
    let mut fork = home.session("a-fork", 1);
    original.turn("first", "ok");
    let typed = fs::read(&original.file).unwrap();

    fs::rename(&original.file, &fork.file).unwrap();
    fork.turn("second", "ok");
    assert_eq!(home.turns().await[0].session_id, "a-fork");

    append(&original.file, &typed);
    let turns = home.turns().await;
    let sessions: Vec<_> = turns.iter().map(|turn| turn.session_id.as_str()).collect();
    assert_eq!(sessions, ["b-original", "a-fork"]);
}

#[tokio::test]
async fn a_rewritten_shrunk_or_moved_file_keeps_every_turn_once() {
    let home = Home::new().await;
    let mut session = home.session("s", 1);
    session.turn("one", "aaa").turn("two", "bbb");
    home.sweep().await;

    let rewritten = fs::read_to_string(&session.file).unwrap().replace("aaa", "zzz");
    fs::write(&session.file, &rewritten).unwrap();
    assert_eq!(home.text(&home.turns().await[0]).await, "zzz");

    let first_line = rewritten.lines().next().unwrap();
    fs::write(&session.file, format!("{first_line}\n")).unwrap();
    session.turn("three", "ccc");
    home.sweep().await;

    let moved = home.path().join(".claude/projects/elsewhere/s.jsonl");
    append(&moved, &fs::read(&session.file).unwrap());
    fs::remove_file(&session.file).unwrap();
    session.file = moved;
    session.turn("four", "ddd");

    for _ in 0..2 {
        let mut texts = Vec::new();
        for turn in home.turns().await {
            texts.push(format!("{} {}", turn.prompt, home.text(&turn).await));
        }
        assert_eq!(texts, ["one zzz", "two bbb", "three ccc", "four ddd"]);
        home.rebuild().await;
    }
}

#[tokio::test]
async fn a_subagent_that_is_still_running_and_spilled_output_belong_to_their_turn() {
    let home = Home::new().await;
    let mut session = home.session("s", 1);
    let side_folder = session.file.with_extension("");

    let pointer = "<persisted-output>\nFull output saved to: /gone/tool-results/big.txt\n";
    session.prompt("dump").tool("Bash", json!({}), pointer);
    append(&side_folder.join("tool-results/big.txt"), b"the whole dump");

    let call = json!([{ "type": "tool_use", "id": "c", "name": "Agent", "input": { "prompt": "count" } }]);
    session.prompt("delegate").write("assistant", call, json!({}));
    let mut subagent = home.session("sub", 0);
    subagent.file = side_folder.join("subagents/agent-a1.jsonl");
    subagent.turn("count", "eleven wombats");

    home.sweep().await;
    fs::remove_dir_all(home.path().join(".claude")).unwrap();

    let turns = home.turns().await;
    assert_eq!(home.text(&turns[0]).await, "{}|the whole dump");
    assert_eq!(home.text(&turns[1]).await, r#"{"prompt":"count"}|count|eleven wombats"#);
    assert_eq!(home.find("delegate wombats").await, ["delegate"]);
}

#[tokio::test]
async fn codex_is_read_compressed_and_its_continuation_undoes_turns() {
    let home = Home::new().await;
    let line = |minute: i64, ordinal: i64, kind: &str, payload| {
        let timestamp = 1_700_000_000 + 60 * minute;
        let record = json!({ "timestamp": timestamp, "ordinal": ordinal, "type": kind, "payload": payload });
        format!("{record}\n")
    };
    let turn = |minute, ordinal, text: &str| {
        let context = line(minute, ordinal, "turn_context", json!({ "turn_id": text }));
        let message = json!({ "type": "message", "role": "user", "content": text });
        context + &line(minute, ordinal + 1, "response_item", message)
    };

    let first = line(0, 0, "session_meta", json!({ "id": "s" })) + &turn(1, 1, "kept") + &turn(2, 3, "undone");
    let compressed = zstd::encode_all(first.as_bytes(), 1).unwrap();
    append(&home.path().join(".codex/archived_sessions/a.jsonl.zst"), &compressed);

    let continuation = json!({ "id": "s", "history_base": { "thread_id": "s", "end_ordinal_exclusive": 3 } });
    let second = line(3, 3, "session_meta", continuation) + &turn(4, 4, "instead");
    append(&home.path().join(".codex/sessions/b.jsonl"), second.as_bytes());
    append(&home.path().join(".codex/session_index.jsonl"), br#"{"id": "s", "thread_name": "Named"}"#);

    let turns = home.turns().await;

    let rewound: Vec<_> = turns.iter().map(|turn| (turn.prompt.as_str(), turn.rewound)).collect();
    assert_eq!(rewound, [("kept", false), ("undone", true), ("instead", false)]);
    assert_eq!(turns[0].session_title, "Named");
}

#[tokio::test]
async fn turns_typed_in_one_millisecond_are_all_kept() {
    let home = Home::new().await;
    for round in 0..2 {
        for number in 0..80 {
            let mut session = home.session(&format!("{round}-{number}"), 0);
            session.at = 1_700_000_000_000;
            session.prompt("same time");
        }
        assert_eq!(home.find("same").await.len(), 80 * (round + 1));
    }
}

#[tokio::test]
async fn a_sweep_out_of_time_says_so_and_the_next_finishes() {
    let home = Home::new().await;
    home.session("s", 1).turn("one", "ok");

    let hurried = Sweep { deadline: Some(Instant::now()), ..Sweep::default() };
    let report = hurried.run(&home.store, &Config::default()).await.unwrap();

    assert!(report.is_behind);
    assert_eq!(verify(&home.store.locations).await.unwrap().damage, []);
    assert_eq!(home.prompts().await, ["one"]);
}

#[tokio::test]
async fn a_skills_subagent_belongs_to_its_turn_and_a_warm_up_to_none() {
    let home = Home::new().await;
    let mut session = home.session("s", 1);
    let started = session.at;
    session.prompt("review").tool("Skill", json!({}), "done");
    for (id, task, answer) in [("a1", "check", "wombats"), ("a2", "Warmup", "ready")] {
        let mut subagent = home.session(id, 0);
        subagent.file = session.file.with_extension("").join(format!("subagents/agent-{id}.jsonl"));
        subagent.at = started + 15;
        subagent.turn(task, answer);
    }

    let turns = home.turns().await;

    assert_eq!(home.text(&turns[0]).await, "{}|check|wombats|done");
}

#[tokio::test]
async fn pis_spilled_output_is_kept_even_after_a_false_start() {
    let home = Home::new().await;
    let spill = home.path().join("pi-bash-1f.log");
    append(&spill, b"all of it");
    let messages = [
        json!({ "role": "user", "content": "go" }),
        json!({ "role": "toolResult", "details": { "fullOutputPath": spill } }),
    ];
    let entries = messages.map(|message| format!("{}\n", json!({ "type": "message", "message": message })));
    append(&home.path().join(".pi/agent/sessions/p/s.jsonl"), entries.concat().as_bytes());

    // The false start: an empty file where the spilled output is to be archived.
    let key = home.store.archive.key("pi", "spilled/pi-bash-1f.log");
    append(&home.store.archive.path(&key), b"");

    home.sweep().await;
    fs::remove_file(spill).unwrap();

    let turns = home.turns().await;
    assert_eq!(home.text(&turns[0]).await, "all of it");
}
