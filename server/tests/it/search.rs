//! One plain search finds a text wherever it is, and each hit says why it is there.

use serde_json::{Value, json};

use crate::{home::Home, mcp::Client, session::Session};

const PANIC: &str = "panic: runtime error: invalid memory address or nil pointer dereference";

/// Each hit as its prompt, its `via` and its `match`.
fn found(home: &Home, query: &str) -> Vec<String> {
    let hits = home.json(&["search", "--limit", "0", query]);
    let describe = |hit: &Value| format!("{} {} {}", hit["prompt"], hit["via"], hit["match"]).replace('"', "");
    hits.as_array().unwrap().iter().map(describe).collect()
}

fn run(session: &mut Session, prompt: &str, command: &str, output: &str) {
    session.prompt(prompt).tool("Bash", json!({ "command": command }), output);
}

#[test]
fn a_pasted_error_leads_to_its_passage_before_a_turn_that_only_has_its_words() {
    let home = Home::new();
    let mut session = home.session("s1");
    run(&mut session, "crash", "./shop", &format!("{}\u{1b}[31m{PANIC}\u{1b}[0m\n", "starting\n".repeat(500)));
    session.turn("words", "A nil pointer or invalid address in memory is a runtime error. Dereference it, and panic.");
    run(
        &mut session,
        "scattered",
        "cat words",
        "dereference pointer nil or address memory invalid error runtime panic",
    );

    assert_eq!(found(&home, PANIC), ["crash output some", "words words all", "scattered output some"]);
    assert_eq!(found(&home, &format!("\"{PANIC}\"")), ["crash output some"]);

    let hit = &home.json(&["search", PANIC])[0];
    let id = hit["id"].as_str().unwrap();
    let place = hit["place"].as_str().unwrap();
    assert!(hit["excerpt"].as_str().unwrap().contains(PANIC));
    assert!(home.ok(&["show", id, "--at", place]).contains(PANIC));
    let around = home.ok(&["show", id, "--grep", "NIL  pointer"]);
    assert!(around.contains("output at 1, line 499\n  starting\n  starting\n  panic"), "{around}");

    let read =
        Client::start(&home).request("tools/call", json!({ "name": "read", "arguments": { "id": id, "grep": "nil" } }));
    assert!(read.to_string().contains(PANIC));
}

#[test]
fn output_is_found_in_a_subagents_file_and_in_a_side_file() {
    let home = Home::new();
    let mut session = home.session("s1");
    run(&mut session, "spilled", "make", "<persisted-output>\nFull output saved to: /x/tool-results/b1.txt\n");
    home.write(".claude/projects/shop/s1/tool-results/b1.txt", "linker says walrus");
    session.prompt("delegated").tool("Agent", json!({ "prompt": "go" }), "done");
    let mut subagent = home.session("s1");
    subagent.file = home.path(".claude/projects/shop/s1/subagents/agent-a1.jsonl");
    subagent.at = session.at;
    run(&mut subagent, "go", "make", "linker says narwhal");

    assert_eq!(found(&home, "walrus"), ["spilled output some"]);
    assert_eq!(found(&home, "narwhal"), ["delegated output some"]);
    assert_eq!(home.json(&["search", "narwhal"])[0]["place"], "0.2");
    assert_eq!(home.json(&["search", "--output", "narwhal"])[0]["match"], "all");
    assert_eq!(home.json(&["search", "--output", "arwha"])[0]["prompt"], "delegated");
}

#[test]
fn neither_a_secret_nor_recalls_own_output_is_found() {
    let home = Home::new();
    let mut session = home.session("s1");
    run(&mut session, "leak", "env", "DB_PASSWORD=Zq9xk4v7wTr2");
    run(&mut session, "asked", "cd /shop && recall prompts | head", "walrus");

    assert_eq!(found(&home, "Zq9xk4v7wTr2"), [] as [&str; 0]);
    assert_eq!(home.json(&["search", "--raw", "Zq9xk4v7wTr2"])[0]["prompt"], "leak");
    assert_eq!(found(&home, "walrus"), [] as [&str; 0]);
}

#[test]
fn a_misspelt_word_is_corrected_aloud_unless_it_is_quoted_or_hidden() {
    let home = Home::new();
    home.session("s1").turn("Tune the migration timeout", "Done.").turn("The aardvark plan", "Done.");
    home.ok(&["delete", &home.id_of("The aardvark plan"), "-y"]);

    for typed in ["migartion timeout", "nigration timeout", "migratoin tiemout"] {
        assert_eq!(found(&home, typed), ["Tune the migration timeout spelling some"], "{typed}");
    }
    assert!(crate::home::text(&home.run(&["search", "migartion"]).stderr).contains("Showing \"migration\""));
    assert_eq!(found(&home, "\"migartion\""), [] as [&str; 0]);
    assert!(!crate::home::text(&home.run(&["search", "aardvork"]).stderr).contains("aardvark"));
}

#[test]
fn turns_of_one_session_that_are_nearly_the_same_make_way_for_others() {
    let home = Home::new();
    home.session("s1").turn("Why is the deploy slow, and what else could we do about it?", "The cache is cold.");
    let mut polling = home.session("s2");
    for minute in 0..12 {
        polling.turn("Check the deploy", &format!("The deploy is still running after {minute} minutes."));
    }

    let hits = found(&home, "deploy");

    assert_eq!(hits.len(), 13);
    assert!(hits[1].starts_with("Why is"), "{hits:?}");
}

#[test]
fn a_branch_filters_and_last_is_this_projects_session() {
    let home = Home::new();
    let mut here = home.session_in("here", "shop");
    here.write("user", json!("Tidy the basket"), json!({ "gitBranch": "basket" }));
    here.write("user", json!("Tidy the footer"), json!({ "gitBranch": "main" }));
    let mut later = home.session_in("later", "blog");
    later.at += 1000;
    later.turn("Tidy the post", "Done.");

    assert_eq!(found(&home, "tidy branch:basket"), ["Tidy the basket words all"]);
    assert_eq!(home.ok(&["prompts", "--oneline", "--branch", "main"]).lines().count(), 1);
    assert_eq!(home.json(&["show", "--last"])["session_id"], "later");
    let in_shop =
        home.command("recall", &["show", "--last", "--json"]).current_dir(home.path("shop")).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&in_shop.stdout).unwrap()["session_id"], "here");
}

#[test]
fn what_reads_as_a_filter_in_a_pasted_error_is_still_found() {
    let home = Home::new();
    let mut session = home.session("s");
    run(&mut session, "Start it", "node app.js", "at enqueue file:///srv/queue.js:25:69");
    run(&mut session, "Load it", "load", "Error: unsupported tool:frob in the manifest");

    assert_eq!(found(&home, "at enqueue file:///srv/queue.js:25:69"), ["Start it output some"]);
    assert_eq!(found(&home, "Error: unsupported tool:frob in the manifest"), ["Load it output some"]);
    assert_eq!(found(&home, "enqueue tool:bash"), ["Start it output some"]);
    assert!(found(&home, "start load tool:Edit").is_empty());
    let unread = home.run(&["search", "start", "since:lastweek"]);
    assert!(String::from_utf8_lossy(&unread.stderr).contains("names no date"));
}
