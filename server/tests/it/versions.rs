//! `recall file`, and the backups that it draws on.

use std::{fs, os::unix::fs::MetadataExt, path::PathBuf};

use recall_config::dates;
use serde_json::json;

use crate::{
    answers::{edit, run},
    home::{Home, text},
    memory::key,
    session::{Session, append},
};

const BACKUP: &str = "5d41402abc4b2a76@v1";

/// Its one edit is recorded without the file's content, which only the backup has.
fn edit_with_backup(home: &Home, id: &str, project: &str, content: &str) -> Session {
    let mut session = home.session_in(id, project);
    home.write(&format!(".claude/file-history/{id}/{BACKUP}"), content);
    session.prompt(&format!("Edit in {id}"));
    let backup = json!({ "backupFileName": BACKUP, "version": 1, "backupTime": dates::rfc3339(session.at) });
    let delta = json!({ "type": "file-history-delta", "trackingPath": "notes.txt", "backup": backup });
    append(&session.file, format!("{delta}\n").as_bytes());
    edit(&mut session, "notes.txt", "draft", "final");
    session
}

fn archived_backups(home: &Home) -> Vec<PathBuf> {
    home.files("archive").into_iter().filter(|path| path.to_string_lossy().contains("file-history")).collect()
}

#[test]
fn a_backup_outlives_its_source_and_equal_ones_are_stored_once() {
    let home = Home::new();
    edit_with_backup(&home, "one", "shop", "a draft\n");
    edit_with_backup(&home, "two", "blog", "a draft\n");
    home.ok(&["import"]);
    let files: Vec<u64> = archived_backups(&home).iter().map(|path| path.metadata().unwrap().ino()).collect();
    assert_eq!(files, [files[0]; 2]);

    // One was caught half written. Its twin must not grow with it.
    append(&home.path(&format!(".claude/file-history/two/{BACKUP}")), b"and more\n");
    home.ok(&["import"]);
    fs::remove_dir_all(home.path(".claude")).unwrap();

    assert_eq!(home.ok(&["file", "shop/notes.txt", "--before", "one"]), "a draft\n");
    assert_eq!(home.ok(&["file", "shop/notes.txt", "--after", "one"]), "a final\n");
    assert_eq!(home.ok(&["file", "blog/notes.txt", "--before", "two"]), "a draft\nand more\n");
    home.ok(&["verify"]);
}

#[test]
fn exclusion_and_forget_reach_backups() {
    let home = Home::new();
    edit_with_backup(&home, "hush", "client", "a draft of the merger\n");
    edit_with_backup(&home, "gone", "shop", "a draft of the layoffs\n");
    edit_with_backup(&home, "turn", "wiki", "a draft of the lawsuit\n").turn("Thanks", "Welcome.");
    edit_with_backup(&home, "kept", "blog", "a draft with swordfish-77\n");
    home.ok(&["exclude", home.path("client").to_str().unwrap()]);
    home.ok(&["import"]);
    assert!(!home.holding("layoffs").is_empty());

    home.ok(&["forget", "gone", "-y"]);
    home.ok(&["forget", &home.id_of("Edit in turn"), "-y"]);
    home.ok(&["forget", "--text", "swordfish-77", "-y"]);
    home.ok(&["import"]);

    for text in ["merger", "layoffs", "lawsuit", "swordfish-77"] {
        home.assert_nowhere(text);
    }
    assert!(!home.holding("a draft with").is_empty());
    assert_eq!(home.json(&["file", "blog/notes.txt"])[0]["before"]["exact"], false);
}

#[test]
fn a_version_that_cannot_be_proven_gives_the_patch_and_no_file() {
    let home = Home::new();
    let mut session = edit_with_backup(&home, "s", "shop", "a draft, short\n");
    run(&mut session, "prettier --write .", "notes.txt 3ms");
    session.prompt("Lengthen it");
    edit(&mut session, "notes.txt", "short", "long");

    let refused = home.run(&["file", "notes.txt", "--after", &home.id_of("Lengthen it"), "-o", "out.txt"]);

    assert_eq!(refused.status.code(), Some(1));
    assert!(text(&refused.stdout).contains("+long"));
    assert!(!home.path("out.txt").exists());
}

#[test]
fn no_edit_is_replayed_across_a_turn_that_is_gone() {
    for removal in ["delete", "forget"] {
        let home = Home::new();
        let mut session = edit_with_backup(&home, "s", "shop", "a draft, short, plain\n");
        edit(session.prompt("Lengthen it"), "notes.txt", "short", "long");
        edit(session.prompt("Adorn it"), "notes.txt", "plain", "ornate");
        let last_version = || home.json(&["file", "notes.txt"])[0]["after"]["state"].take();
        assert_eq!(last_version(), "exact");

        home.ok(&[removal, &home.id_of("Lengthen it"), "-y"]);

        assert_eq!(last_version(), "unknown", "{removal}");
    }
}

#[test]
fn a_version_with_a_secret_is_given_only_raw() {
    let home = Home::new();
    let content = format!("a draft {}\n", key());
    edit_with_backup(&home, "s", "shop", &content);

    assert!(home.fails(&["file", "notes.txt", "--before", "s"]).contains("--raw"));
    assert_eq!(home.ok(&["file", "notes.txt", "--before", "s", "--raw"]), content);
}
