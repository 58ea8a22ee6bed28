//! One project to a repository, under a name of its own, and titles that say what a session was about.

use serde_json::{Value, json};

use crate::home::Home;

fn work_in(home: &Home, id: &str, folder: &str) {
    let mut session = home.session(id);
    session.cwd = folder.into();
    session.turn(&format!("work of {id}"), "Done.");
}

fn codex_session(home: &Home, id: &str, folder: &str, remote: &str) {
    let line =
        |kind: &str, payload: Value| json!({ "timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload });
    let header = line("session_meta", json!({ "id": id, "cwd": folder, "git": { "repository_url": remote } }));
    let content = json!([{ "type": "input_text", "text": format!("work of {id}") }]);
    let prompt = line("response_item", json!({ "type": "message", "role": "user", "content": content }));
    home.write(&format!(".codex/sessions/2026/01/01/rollout-{id}.jsonl"), format!("{header}\n{prompt}\n"));
}

/// The name of each session's project, in the order of the sessions' ids.
fn project_names(home: &Home) -> Vec<String> {
    let mut sessions = home.json(&["list"]).as_array().unwrap().clone();
    sessions.sort_by_key(|session| session["session_id"].to_string());
    sessions.iter().map(|session| session["project_name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn worktrees_that_were_gone_before_the_first_import_belong_to_their_repository() {
    let home = Home::new();
    work_in(&home, "a", "/gone/src/shop");
    work_in(&home, "b", "/gone/src/shop/.worktrees/1");
    work_in(&home, "c", "/gone/.tool/worktrees/shop/2");
    work_in(&home, "d", "/gone/src/shop.worktrees/3");
    work_in(&home, "e", r"C:\src\till\.claude\worktrees\4");
    codex_session(&home, "f", "/gone/src/blog", "git@example.test:sam/blog.git");
    codex_session(&home, "g", "/gone/.codex/worktrees/9f2c/site", "https://example.test/sam/blog");
    let expected = ["shop", "shop", "shop", "shop", "till", "blog", "blog"];

    assert_eq!(project_names(&home), expected);

    home.ok(&["import", "--rebuild"]);
    assert_eq!(project_names(&home), expected);
}

#[test]
fn namesakes_are_told_apart_and_clones_are_offered_for_merging() {
    let home = Home::new();
    for (id, folder, file) in [
        ("a", "/gone/work/shop", "src/cart/total.rs"),
        ("b", "/gone/copy/shop", "src/cart/total.rs"),
        ("c", "/gone/toy/shop", "main.py"),
    ] {
        let mut session = home.session(id);
        session.cwd = folder.into();
        session.prompt("edit").tool("Write", json!({ "file_path": format!("{folder}/{file}"), "content": "x" }), "ok");
    }
    assert_eq!(project_names(&home), ["shop (work)", "shop (copy)", "shop (toy)"]);
    assert_eq!(home.json(&["list", "-p", "shop (toy)"]).as_array().unwrap().len(), 1);

    let listing = home.ok(&["projects"]);
    let offers: Vec<_> = listing.lines().filter(|line| line.contains("recall merge")).collect();
    assert_eq!(offers.len(), 1, "{listing}");
    assert!(!offers[0].contains("toy"), "{listing}");

    home.ok(&["merge", "/gone/copy/shop", "/gone/work/shop"]);
    assert_eq!(project_names(&home), ["shop (work)", "shop (work)", "shop (toy)"]);

    home.ok(&["merge", "--undo", "/gone/copy/shop"]);
    assert_eq!(project_names(&home), ["shop (work)", "shop (copy)", "shop (toy)"]);
}

#[test]
fn a_plan_links_the_session_that_made_it_with_the_one_that_carried_it_out() {
    let home = Home::new();
    let plan = "# Plan: Round the prices\n\nUse cents throughout.";
    let proposal = json!([{ "type": "tool_use", "id": "c", "name": "ExitPlanMode", "input": { "plan": plan } }]);
    let refusal = "The user doesn't want to proceed with this tool use.";
    let answer = json!([{ "type": "tool_result", "tool_use_id": "c", "content": refusal, "is_error": true }]);
    let mut planner = home.session("planner");
    planner.prompt("prices are off").write("assistant", proposal, json!({})).write("user", answer, json!({}));
    let mut builder = home.session("builder");
    builder.at = planner.at + 1000;
    builder.turn(&format!("Implement the following plan:\n\n{plan}"), "Done.");

    let sessions = home.json(&["list"]);

    assert_eq!(sessions[0]["title"], "Round the prices");
    assert_eq!(sessions[0]["planned_in"], "planner");
    assert_eq!(sessions[1]["carried_out_in"], "builder");
    assert_eq!(home.json(&["search", "failed:ExitPlanMode"]), json!([]));
}
