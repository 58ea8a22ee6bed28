//! An answer is whole, or says that it is not.

use std::fs;

use serde_json::json;

use crate::{
    home::{Home, text},
    session::Session,
};

#[test]
fn a_total_or_an_export_waits_for_a_running_sweep() {
    let home = Home::new();
    home.ok(&["import"]);
    home.session("s1").turn("Tidy the basket", "Tidied.");

    let sweep = recall_config::DataFolder::new(&home.data).lock(recall_ingest::SWEEP_LOCK).unwrap();
    let commands = [&["usage", "--json"][..], &["stats", "--json"], &["export", "--all"]];
    let waiting = commands.map(|command| home.command("recall", command).spawn().unwrap());
    assert_eq!(home.json(&["prompts"]), json!([]));

    drop(sweep);
    for (child, expected) in waiting.into_iter().zip(["\"prompts\": 1", "\"turns\": 1", "Tidied."]) {
        let output = child.wait_with_output().unwrap();
        assert!(text(&output.stdout).contains(expected), "{expected}");
    }
}

#[test]
fn a_total_fails_if_a_source_cannot_be_read() {
    let home = Home::new();
    home.write(".codex/sessions/rollout.jsonl.zst", "not compressed");

    assert!(home.fails(&["usage"]).contains("would not be whole"));
    home.ok(&["usage", "--no-sweep"]);
}

#[test]
fn an_html_export_cuts_nothing() {
    let home = Home::new();
    let lines = "row\n".repeat(2000);
    let content = format!("{lines}{}walrus", "x".repeat(3000));
    let mut items = vec!["item"; 300];
    items.push("beluga");
    let mut session = home.session("s1");
    session.prompt("Write it").tool("Write", json!({ "file_path": "a", "content": content }), "ok");
    session.tool("Bash", json!({ "command": format!("{lines}narwhal"), "more": items }), "ok");

    let page = home.ok(&["export", "s1", "-f", "html"]);

    for word in ["walrus", "narwhal", "beluga"] {
        assert!(page.contains(word), "{word}");
    }
}

#[test]
fn a_list_that_is_cut_says_so() {
    let home = Home::new();
    for id in ["s1", "s2", "s3"] {
        home.session(id).turn("Tidy the basket", "Tidied.");
    }
    home.ok(&["import"]);

    for command in [&["list"][..], &["prompts", "--json"], &["search", "basket", "--json"]] {
        let said = |limit| text(&home.run(&[command, &["-n", limit]].concat()).stderr);
        assert!(said("2").contains("--limit 0"), "{command:?}");
        assert!(said("3").is_empty(), "{command:?}");
    }
}

#[test]
fn install_archives_what_is_already_there() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("Feed the walrus", "Fed.");

    home.ok(&["install", "--no-service"]);
    fs::remove_file(&session.file).unwrap();

    assert_eq!(home.prompts(), ["Feed the walrus"]);
}

#[test]
fn cleanup_spares_a_prompt_that_was_answered_with_the_next() {
    let home = Home::new();
    Session::new(&home.path(""), "s1", 9)
        .prompt("Make a branch")
        .turn("Not on main", "Understood.")
        .prompt("Never mind");

    home.ok(&["cleanup", "-y"]);

    assert_eq!(home.prompts(), ["Make a branch", "Not on main"]);
}
