//! Exports, backups, and sessions that are put back.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::{
    home::{Home, prompt},
    memory::key,
};

#[test]
fn every_format_holds_the_chosen_turns_and_says_that_it_is_redacted() {
    let home = Home::new();
    let mut first = home.session("s1");
    first.turn("<script>one</script>", &key());
    first.tool("Bash", json!({ "command": "ls" }), "```\n\u{1b}[2Jlisted");
    let mut later = home.session("s2");
    later.at += 1000;
    later.turn("two", "walrus").turn("three", "ok");

    for format in ["markdown", "json", "text", "html"] {
        let export = home.ok(&["export", "--last", "2", "-f", format]);
        assert!(export.contains("listed"), "{format}: {export}");
        assert!(export.contains("redacted"), "{format}: {export}");
        assert!(!export.contains("three"), "{format}: {export}");
        assert!(!export.contains("x7Qm"), "{format}");
        assert!(!export.contains('\u{1b}'), "{format}");
        let is_escaped = format == "html";
        assert_eq!(export.contains("<script>"), !is_escaped, "{format}");
    }

    assert!(home.ok(&["export", "s1"]).contains("````\n```\nlisted\n````"));
    assert!(home.ok(&["export", "s1", "--raw"]).contains(&key()));

    let set = home.json(&["export", "-p", "shop", "--query", "walrus"]);
    let messages = set[0]["messages"].as_array().unwrap();
    let contents: Vec<_> = messages.iter().map(|message| &message["content"]).collect();
    assert_eq!(contents, ["two", "walrus"]);

    home.ok(&["export", "--all", "-o", "all.html"]);
    assert!(fs::read_to_string(home.path("all.html")).unwrap().starts_with("<!DOCTYPE"));
    home.ok(&["export", "--all", "-o", "all.md"]);
    assert!(home.fails(&["export", "s1", "-o", "all.md"]).contains("already there"));
    assert!(home.fails(&["export"]).contains("nothing was named"));
}

#[test]
fn a_backup_made_while_recall_runs_brings_everything_back() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("first", "walrus");
    home.ok(&["tag", &home.newest_id(), "kept"]);

    let server = home.serve();
    home.ok(&["backup", "copy"]);
    session.turn("second", "ok");
    home.hook(prompt(&session, "third"));
    assert_eq!(home.json(&["backup", "copy"])["files_copied"], 1);
    assert_eq!(home.json(&["backup", "copy"])["files_copied"], 0);
    assert!(home.fails(&["backup", ".claude"]).contains("in use"));
    let before = home.json(&["prompts"]);
    drop(server);

    fs::remove_dir_all(&home.data).unwrap();
    fs::remove_dir_all(home.path(".claude")).unwrap();
    home.ok(&["recover", "--from", "copy"]);
    assert_eq!(home.json(&["prompts"]), before);

    home.ok(&["forget", "--text", "walrus", "-y"]);
    home.ok(&["recover", "--from", "copy"]);
    home.assert_nowhere("walrus");
    assert_eq!(home.prompts().len(), 3);
    home.ok(&["verify"]);
}

#[test]
fn a_backup_is_never_replaced_by_less() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("first", "walrus");
    home.ok(&["tag", &home.newest_id(), "kept"]);
    home.ok(&["backup", "copy"]);

    fs::remove_dir_all(home.path(".claude")).unwrap();
    let archived = home.files("archive").remove(0);
    let mut bytes = fs::read(&archived).unwrap();
    bytes[80] ^= 1;
    fs::write(&archived, bytes).unwrap();
    assert!(home.fails(&["backup", "copy"]).contains("keeps its own copy"));

    fs::remove_file(&archived).unwrap();
    session.turn("second", "ok");
    assert!(home.fails(&["backup", "copy"]).contains("was left alone"));

    fs::remove_dir_all(&home.data).unwrap();
    fs::remove_dir_all(home.path(".claude")).unwrap();
    assert!(home.fails(&["backup", "copy"]).contains("recover --from"));
    home.ok(&["recover", "--from", "copy"]);
    assert_eq!(home.json(&["search", "walrus"])[0]["tags"], json!(["kept"]));
    home.ok(&["backup", "copy"]);
}

#[test]
fn a_snapshot_undoes_later_changes_and_keeps_later_prompts() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("first", "ok");
    let id = home.newest_id();
    home.ok(&["tag", &id, "old"]);
    home.ok(&["delete", &id, "-y"]);
    let snapshot = home.files("backups").remove(0);
    home.ok(&["tag", &id, "new"]);
    home.hook(prompt(&session, "later"));

    home.ok(&["recover", "--from", snapshot.to_str().unwrap()]);
    assert_eq!(home.prompts(), ["first", "later"]);
    assert_eq!(home.json(&["show", &id])["tags"], json!(["old"]));

    for file in home.files("") {
        if file.to_string_lossy().contains("library.db") {
            fs::remove_file(file).unwrap();
        }
    }
    assert!(home.ok(&["recover"]).contains("was missing"));
}

#[test]
fn a_session_is_put_back_whole_and_never_over_another_file() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("Plan it", "In three steps.");
    fs::create_dir(&session.cwd).unwrap();
    let original = fs::read(&session.file).unwrap();
    let side = home.write(".claude/projects/shop/s1/tool-results/out.txt", "long");
    let turn = home.newest_id();
    fs::remove_dir_all(home.path(".claude/projects")).unwrap();

    assert_eq!(home.json(&["restore", &turn])["command"], json!(["claude", "--resume", "s1"]));
    assert!(fs::read(&session.file).unwrap() == original);
    assert!(side.exists());
    assert_eq!(home.prompts(), ["Plan it"]);

    fs::remove_file(&side).unwrap();
    fs::write(&session.file, "other").unwrap();
    assert!(home.fails(&["restore", "s1"]).contains("differs"));
    assert!(!side.exists());

    let moved = home.write("it's moved/a", "").with_file_name("");
    let agent = home.write("stand-ins/claude", "#!/bin/sh\necho \"$PWD $*\"");
    fs::set_permissions(agent, fs::Permissions::from_mode(0o700)).unwrap();
    let resumed = home.ok(&["resume", "s1", "--cwd", moved.to_str().unwrap()]);
    assert!(resumed.ends_with("it's moved --resume s1\n"));
    let restored = home.ok(&["restore", "s1", "--cwd", moved.to_str().unwrap()]);
    assert!(restored.ends_with("it's moved\" && claude --resume s1\n"));
    assert_eq!(home.prompts(), ["Plan it"]);
}

#[test]
fn a_session_that_went_on_elsewhere_resumes_there() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("first", "ok");
    let moved = home.path("moved");
    fs::create_dir(&session.cwd).unwrap();
    fs::create_dir(&moved).unwrap();

    let restored = home.json(&["restore", "s1", "--cwd", "moved"]);
    session.file = restored["restored"][0].as_str().unwrap().into();
    session.cwd = moved.clone();
    session.turn("second", "ok");

    assert_eq!(home.json(&["restore", "s1"])["cwd"], json!(moved));
}
