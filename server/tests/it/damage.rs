//! A damaged archive is noticed, and costs as little as it can.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;

use crate::{
    home::{Home, event, eventually, text},
    session::Session,
};

/// A session that only the archive has.
struct Archived {
    session: Session,
    /// What its transcript held before it was removed.
    source: Vec<u8>,
    /// Its file in the archive.
    file: PathBuf,
}

fn archived(home: &Home) -> Archived {
    let mut session = home.session("s1");
    session.turn("Feed the walrus", "It ate herring.").tool("Bash", json!({ "command": "make fish" }), "made");
    session.turn("Wash the beluga", "It is clean.");
    home.ok(&["import"]);

    let source = fs::read(&session.file).unwrap();
    fs::remove_file(&session.file).unwrap();

    let file = home.files("archive").pop().unwrap();
    Archived { session, source, file }
}

fn remove(file: &Path) {
    fs::remove_file(file).unwrap();
}

fn flip_a_byte(file: &Path) {
    let mut bytes = fs::read(file).unwrap();
    let place = bytes.len() - 40;
    bytes[place] ^= 1;
    fs::write(file, bytes).unwrap();
}

#[test]
fn a_rebuild_names_the_turns_that_lost_bytes_and_keeps_what_the_index_knew() {
    for harm in [flip_a_byte, remove] {
        let home = Home::new();
        let Archived { session, source, file } = archived(&home);
        let walrus = home.id_of("Feed the walrus");
        home.ok(&["bookmark", &walrus]);
        harm(&file);

        let doctor = home.run(&["doctor", "--json"]);
        assert!(!doctor.status.success());
        assert!(text(&doctor.stdout).contains("archive_damaged"));
        assert!(home.fails(&["export", "s1"]).contains(&walrus));

        let rebuild = home.run(&["import", "--rebuild"]);
        assert!(text(&rebuild.stderr).contains(&format!("  {walrus}")));

        home.ok(&["import", "--rebuild"]);
        assert_eq!(home.prompts(), ["Feed the walrus", "Wash the beluga"]);
        let hit = &home.json(&["search", "herring", "fish"])[0];
        assert_eq!(hit["id"], walrus);
        assert_eq!(hit["bookmarked"], true);
        assert_eq!(hit["match"], "all");

        // If the source turns up, it has the last word.
        fs::write(&session.file, source).unwrap();
        assert_eq!(home.prompts().len(), 2);
        assert!(home.ok(&["show", &walrus]).contains("made"));
        home.ok(&["doctor"]);
    }
}

#[test]
fn a_rescued_turn_says_so_and_still_hides_its_secret() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("Connect", "It uses Tq7vLm2xKp9Wd4nR.");
    session.tool("Bash", json!({ "command": "env" }), "DB_PASSWORD=Tq7vLm2xKp9Wd4nR");
    home.ok(&["import"]);

    fs::remove_file(&session.file).unwrap();
    fs::remove_file(home.files("archive").pop().unwrap()).unwrap();
    home.ok(&["import", "--rebuild"]);

    let export = home.ok(&["export", "s1"]);
    assert!(export.contains("It uses"), "{export}");
    assert!(export.contains("archive lost"), "{export}");
    assert!(!export.contains("Tq7v"), "{export}");
    assert!(text(&home.run(&["usage"]).stderr).contains("lost to damage"));
}

#[test]
fn the_app_tells_of_damage() {
    let home = Home::new();
    flip_a_byte(&archived(&home).file);

    let server = home.serve();

    eventually(|| {
        let (_status, page) = server.send("GET /status", &server.credentials(), b"");
        page.contains("damaged or missing")
    });
}

#[test]
fn a_turn_that_was_rescued_can_be_forgotten() {
    let home = Home::new();
    remove(&archived(&home).file);
    home.ok(&["import", "--rebuild"]);

    home.ok(&["forget", &home.id_of("Feed the walrus"), "-y"]);

    home.assert_nowhere("herring");
    assert_eq!(home.prompts(), ["Wash the beluga"]);
}

#[test]
fn a_turn_keeps_its_own_words_when_the_hook_retires_its_file() {
    let home = Home::new();
    archived(&home);
    let walrus = home.id_of("Feed the walrus");

    let mut rewritten = home.session("s1");
    rewritten.turn("Count the narwhals", "There are nine.");
    home.hook(event("PreCompact", &rewritten));

    assert!(home.ok(&["show", &walrus, "--no-sweep"]).contains("herring"));
}
