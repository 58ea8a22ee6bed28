//! Everyday use of the command line: finding, curating and deleting turns, and what a failure says.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::home::{Home, text, write};

#[test]
fn a_turn_is_found_curated_and_read_after_its_transcript_is_gone() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("Why is the walrus slow?", "No index.").tool("Bash", json!({ "command": "make dump" }), "row 1");
    assert_eq!(home.json(&["import"])["turns"], 1);
    fs::remove_file(&session.file).unwrap();

    let hit = &home.json(&["search", "index", "--role", "assistant", "-p", "shop", "--days", "1"])[0];
    assert_eq!(hit["role"], "assistant");
    assert_eq!(hit["content"], "No index.");
    assert_eq!(hit["match"], "all");

    let id = &hit["id"].as_str().unwrap()[..6];
    home.ok(&["bookmark", id]);
    home.ok(&["tag", id, "slow", "db"]);
    home.ok(&["tag", id, "db", "--remove"]);
    home.ok(&["alias", "shop", "Outlet"]);

    let curated = home.json(&["prompts", "--bookmarked", "--tag", "slow", "-p", "outlet"]);
    assert_eq!(curated[0]["tags"], json!(["slow"]));
    assert!(home.ok(&["show", id]).contains("▸ Bash make dump\n◂ 5 B\n    row 1"));
    assert_eq!(home.json(&["list"])[0]["message_count"], 2);
}

#[test]
fn deleting_needs_a_yes_and_a_snapshot_and_can_be_undone() {
    let home = Home::new();
    home.session("s1").turn("one", "ok").turn("two", "ok");
    assert!(home.fails(&["delete", "s1"]).contains("Add -y"));

    write(&home.data.join("backups"), "in the way");
    home.fails(&["delete", "s1", "-y"]);
    fs::remove_file(home.data.join("backups")).unwrap();
    assert_eq!(home.prompts(), ["one", "two"]);

    home.ok(&["delete", "s1", "-y"]);
    assert_eq!(home.prompts().len(), 0);
    assert_eq!(home.json(&["list"]), json!([]));

    let deleted = home.json(&["prompts", "--deleted"]);
    home.ok(&["undelete", deleted[0]["id"].as_str().unwrap()]);
    assert_eq!(home.prompts(), ["two"]);
}

#[test]
fn failures_name_their_cause_and_the_way_out() {
    let home = Home::new();
    for id in ["same-1", "same-2"] {
        home.session(id).turn("hello", "hi");
    }

    assert!(home.fails(&["show", "same"]).contains("session same-2  hello\nHint: Type more"));
    assert!(home.fails(&["show", "nothing"]).contains("Hint: Run `recall prompts`"));

    let notes = home.write("notes.txt", "hello");
    assert!(home.fails(&["import-file", notes.to_str().unwrap()]).contains("is not a transcript"));

    assert_eq!(home.run(&["prompts", "--since", "soon"]).status.code(), Some(2));

    write(&home.data.join("config.toml"), "prot = 1");
    assert!(home.fails(&["import"]).contains("unknown field `prot`"));
}

#[test]
fn escape_codes_never_reach_the_terminal_and_a_closed_pipe_is_success() {
    let home = Home::new();
    let hostile = "walrus \x1b[2J\u{9b}\x07";
    home.session("s1").turn(hostile, hostile).tool(hostile, json!({ "command": hostile }), &hostile.repeat(20_000));
    let id = home.newest_id();

    for arguments in [&["prompts"][..], &["list"], &["search", "walrus"], &["show", &id], &["show", &id, "--json"]] {
        assert!(!home.ok(arguments).contains(|c: char| c.is_control() && c != '\n'), "{arguments:?}");
    }
    assert_eq!(home.json(&["show", &id])["prompt"], hostile);

    let mut cut_off = home.command("recall", &["show", &id]).spawn().unwrap();
    drop(cut_off.stdout.take());
    let output = cut_off.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert_eq!(text(&output.stderr), "");
}

#[test]
fn history_is_found_through_variables_settings_and_by_name() {
    let mut home = Home::new();
    for (id, path) in [
        ("variable", "a/projects/p/variable.jsonl"),
        ("setting", "b/projects/p/setting.jsonl"),
        ("named", "named.jsonl"),
    ] {
        let mut session = home.session(id);
        session.file = home.path(path);
        session.prompt(id);
    }

    home.variables.push(("CLAUDE_CONFIG_DIR", home.path("a").display().to_string()));
    write(&home.data.join("config.toml"), "[[sources]]\nagent = 'claude'\npath = '~/b'");
    home.ok(&["import-file", "named.jsonl"]);
    fs::remove_dir_all(home.data.join("index")).unwrap();

    let mut prompts = home.prompts();
    prompts.sort();
    assert_eq!(prompts, ["named", "setting", "variable"]);
}

#[test]
fn only_its_owner_can_read_the_data_folder() {
    let home = Home::new();
    home.session("s1").turn("one", "ok");
    home.ok(&["import"]);
    let _server = home.serve();

    for entry in walkdir::WalkDir::new(&home.data).into_iter().flatten() {
        // The server may have removed a file since it was listed.
        let mode = entry.metadata().map_or(0, |file| file.permissions().mode());
        assert_eq!(mode & 0o077, 0, "{}", entry.path().display());
    }
}
