//! A damaged archive is noticed, and costs as little as it can.

use std::{fs, path::PathBuf};

use serde_json::json;

use crate::{
    home::{Home, eventually, text},
    session::Session,
};

/// A session that only the archive has, and its file there.
fn archived(home: &Home) -> (Session, Vec<u8>, PathBuf) {
    let mut session = home.session("s1");
    session.turn("Feed the walrus", "It ate herring.").tool("Bash", json!({ "command": "make fish" }), "made");
    session.turn("Wash the beluga", "It is clean.");
    home.ok(&["import"]);
    let source = fs::read(&session.file).unwrap();
    fs::remove_file(&session.file).unwrap();
    (session, source, home.files("archive").pop().unwrap())
}

fn flip_a_byte(file: &PathBuf) {
    let mut bytes = fs::read(file).unwrap();
    let place = bytes.len() - 40;
    bytes[place] ^= 1;
    fs::write(file, bytes).unwrap();
}

#[test]
fn a_rebuild_names_the_turns_that_lost_bytes_and_keeps_what_the_index_knew() {
    for harm in [flip_a_byte, |file: &PathBuf| fs::remove_file(file).unwrap()] {
        let home = Home::new();
        let (session, source, file) = archived(&home);
        let walrus = home.id_of("Feed the walrus");
        home.ok(&["bookmark", &walrus]);
        harm(&file);

        let doctor = home.run(&["doctor", "--json"]);
        assert!(!doctor.status.success() && text(&doctor.stdout).contains("archive_damaged"));
        assert!(home.fails(&["export", "s1"]).contains(&walrus));
        assert!(text(&home.run(&["import", "--rebuild"]).stderr).contains(&format!("  {walrus}")));
        home.ok(&["import", "--rebuild"]);
        assert_eq!(home.prompts(), ["Feed the walrus", "Wash the beluga"]);
        let hit = &home.json(&["search", "herring", "fish"])[0];
        assert_eq!([&hit["id"], &hit["bookmarked"], &hit["match"]], [&json!(walrus), &json!(true), &json!("all")]);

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
    assert!(export.contains("It uses") && export.contains("archive lost") && !export.contains("Tq7v"), "{export}");
    assert!(text(&home.run(&["usage"]).stderr).contains("lost to damage"));
}

#[test]
fn the_app_tells_of_damage() {
    let home = Home::new();
    flip_a_byte(&archived(&home).2);
    let server = home.serve();
    eventually(|| server.send("GET /status", &server.credentials(), b"").1.contains("damaged or missing"));
}

#[test]
fn a_turn_that_was_rescued_can_be_forgotten() {
    let home = Home::new();
    fs::remove_file(archived(&home).2).unwrap();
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
    home.hook(crate::home::event("PreCompact", &rewritten));
    assert!(home.ok(&["show", &walrus, "--no-sweep"]).contains("herring"));
}
