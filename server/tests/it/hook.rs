//! The hook keeps each prompt whatever state the library is in, and never gets in the agent's way.

use std::fs;

use crate::home::{Home, event, eventually, prompt, write};

#[test]
fn a_prompt_is_listed_at_once_and_keeps_its_bookmark_when_the_response_comes() {
    let home = Home::new();
    let mut session = home.session("s1");
    home.ok(&["import"]);

    assert_eq!(home.hook(prompt(&session, "Why?")), "");
    assert_eq!(home.spooled(), 0);

    let id = home.newest_id();
    home.ok(&["bookmark", &id]);
    session.turn("Why?", "Because.");

    let turn = home.json(&["show", &id]);
    assert_eq!(turn["id"], id);
    assert_eq!(turn["bookmarked"], true);
    assert_eq!(turn["segments"][0]["body"], "Because.");
    assert_eq!(home.prompts(), ["Why?"]);
}

#[test]
fn with_a_missing_locked_newer_or_corrupt_library_the_prompt_waits() {
    let home = Home::new();
    let session = home.session("s1");
    let library = home.data.join("library.db");

    home.hook(prompt(&session, "missing"));
    assert_eq!(home.spooled(), 1);
    assert!(!library.exists());

    home.ok(&["import"]);
    home.with_library("BEGIN IMMEDIATE", || home.hook(prompt(&session, "locked")));

    home.with_library("PRAGMA user_version = 99", || ());
    let newer = fs::read(&library).unwrap();
    home.hook(prompt(&session, "newer"));
    assert!(home.fails(&["import"]).contains("newer Recall"));
    assert!(fs::read(&library).unwrap() == newer, "the newer library was changed");

    write(&library, [b'x'; 5000]);
    home.hook(prompt(&session, "corrupt"));
    assert_eq!(home.spooled(), 3);

    write(&library, newer);
    home.with_library("PRAGMA user_version = 2", || ());
    assert_eq!(home.prompts(), ["missing", "locked", "newer", "corrupt"]);
}

#[test]
fn garbage_is_met_with_silence() {
    let home = Home::new();
    let nested = "[".repeat(60_000);
    let payloads = [&b""[..], b"{", b"[]", b"\xff\x00", br#"{"hook_event_name": "PreCompact"}"#, nested.as_bytes()];

    for payload in payloads {
        let output = home.start_hook(payload).wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert!(output.stdout.is_empty(), "{output:?}");
        assert!(output.stderr.is_empty(), "{output:?}");
    }

    assert!(!home.data.exists());
}

#[test]
fn compaction_and_the_end_of_a_session_archive_with_no_database() {
    let home = Home::new();
    let mut compacted = home.session("a");
    let mut ended = home.session("b");

    compacted.turn("compacted", "ok");
    home.hook(event("PreCompact", &compacted));
    fs::remove_file(&compacted.file).unwrap();

    ended.at += 1000;
    ended.turn("ended", "ok");
    home.hook(event("SessionEnd", &ended));
    eventually(|| home.files("archive").iter().filter(|file| file.metadata().unwrap().len() > 0).count() == 2);
    fs::remove_file(&ended.file).unwrap();

    assert!(!home.data.join("library.db").exists());
    assert_eq!(home.prompts(), ["compacted", "ended"]);
}

#[test]
fn hooks_alone_keep_the_librarys_log_small() {
    let home = Home::new();
    home.ok(&["import"]);

    for _ in 0..60 {
        home.hook(prompt(&home.session("s1"), "again"));
    }

    let log_bytes = home.data.join("library.db-wal").metadata().map_or(0, |log| log.len());
    assert!(log_bytes < 300_000);
}
