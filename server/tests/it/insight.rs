//! What Recall works out from the turns: what they cost, and which prompts repeat.

use std::fs;

use serde_json::{Value, json};

use crate::{
    home::{Home, write},
    session::Session,
};

/// Adds a response that read a million tokens and wrote `output`.
fn respond(session: &mut Session, id: &str, model: &str, output: i64) {
    respond_with_usage(session, id, model, json!({ "input_tokens": 1_000_000, "output_tokens": output }));
}

fn respond_with_usage(session: &mut Session, id: &str, model: &str, usage: Value) {
    let message = json!({ "id": id, "model": model, "content": "ok", "usage": usage });
    session.write("assistant", Value::Null, json!({ "message": message }));
}

/// Writes a pi session of one turn, whose prompt is "by pi".
pub fn write_pi_session(home: &Home, folder: &str, reply: Value) {
    let header = json!({ "type": "session", "id": "p1", "cwd": home.path(folder) });
    let prompt = json!({
        "type": "message",
        "id": "1",
        "timestamp": "2020-01-01T00:00:00Z",
        "message": { "role": "user", "content": "by pi" },
    });
    let reply = json!({ "type": "message", "id": "2", "message": reply });

    home.write(".pi/agent/sessions/x/p1.jsonl", format!("{header}\n{prompt}\n{reply}\n"));
}

#[test]
fn each_response_counts_once_and_an_unknown_model_has_no_price() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.prompt("first");
    respond(&mut session, "m1", "claude-sonnet-4-6-20260217", 1);
    home.ok(&["import"]);
    respond(&mut session, "m1", "claude-sonnet-4-6-20260217", 1_000_000);
    session.tool("Bash", json!({}), "ok");

    // A fork goes on with the turn that it copied.
    let fork = session.file.with_file_name("fork.jsonl");
    fs::copy(&session.file, &fork).unwrap();
    session.prompt("second");
    respond(&mut session, "m2", "=cmd()", 7);
    session.file = fork;
    respond(&mut session, "m3", "claude-sonnet-4-6", 0);

    let usage = home.json(&["usage"]);
    assert_eq!(usage["totals"]["prompts"], 2);
    assert_eq!(usage["totals"]["input_tokens"], 3_000_000);
    assert_eq!(usage["totals"]["output_tokens"], 1_000_007);
    assert_eq!(usage["totals"]["cost_usd"], json!(21.0));
    assert_eq!(usage["unpriced_models"], json!(["=cmd()"]));
    assert_eq!(usage["tools"], json!([{ "name": "Bash", "calls": 1, "failed": 0 }]));
    assert!(home.ok(&["usage", "--csv"]).contains("\n'=cmd(),1,1,1000000,7,0,0,no price,1000007"));
    assert!(home.ok(&["usage"]).contains("$21.00+"));

    assert_eq!(home.json(&["search", "model:=cmd()"])[0]["prompt"], "second");
    assert_eq!(home.json(&["search", "tool:Bash"])[0]["prompt"], "first");
    assert_eq!(home.json(&["search", "failed:Bash"])[0]["prompt"], Value::Null);

    write(&home.data.join("prices.toml"), "[models]\n'=cmd()' = { input = 2, output = 0 }");
    assert_eq!(home.json(&["usage"])["totals"]["cost_usd"], 23.0);

    home.ok(&["delete", &home.newest_id(), "-y"]);
    home.ok(&["import", "--rebuild"]);
    let usage = home.json(&["usage"]);
    assert_eq!(usage["totals"]["prompts"], 1);
    assert_eq!(usage["totals"]["input_tokens"], 3_000_000);
    assert_eq!(usage["totals"]["output_tokens"], 1_000_007);
    assert_eq!(usage["totals"]["cost_usd"], json!(23.0));

    write(&home.data.join("prices.toml"), "[models]\nx = { input = -1, output = 0 }");
    assert!(home.fails(&["usage"]).contains("prices.toml"));
}

#[test]
fn each_response_is_priced_at_its_own_rate() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.prompt("spend");
    for (id, model, usage) in [
        ("short", "claude-sonnet-4-5", json!({ "input_tokens": 150_000 })),
        ("short too", "claude-sonnet-4-5", json!({ "input_tokens": 150_000 })),
        ("long", "claude-sonnet-4-5", json!({ "cache_read_input_tokens": 300_000, "output_tokens": 10_000 })),
        ("standard", "claude-opus-4-6", json!({ "output_tokens": 10_000, "speed": "standard" })),
        ("fast", "claude-opus-4-6", json!({ "output_tokens": 10_000, "speed": "fast" })),
        ("fast at no known price", "claude-haiku-4-5", json!({ "output_tokens": 7, "speed": "fast" })),
    ] {
        respond_with_usage(&mut session, id, model, usage);
    }

    let usage = json!({ "input": 5, "output": 5, "cost": { "total": 0.25 } });
    let reply = json!({ "role": "assistant", "content": [], "model": "unlisted", "usage": usage });
    write_pi_session(&home, "shop", reply);

    let usage = home.json(&["usage"]);
    let cost = |model: &str| {
        let groups = usage["by_model"].as_array().unwrap();
        groups.iter().find(|group| group["key"] == model).unwrap()["cost_usd"].as_f64()
    };
    assert_eq!(cost("claude-sonnet-4-5"), Some(1.305));
    assert_eq!(cost("claude-opus-4-6"), Some(1.75));
    assert_eq!(cost("claude-haiku-4-5"), None);
    assert_eq!(cost("unlisted"), Some(0.25));
}

#[test]
fn a_repeated_prompt_is_saved_for_an_agent_and_overwrites_nothing() {
    let home = Home::new();
    let typed = "Run the tests: fix !`what` fails";
    home.session("s1").turn(typed, "Fixed.").prompt(typed).prompt("[Request interrupted by user]");

    let wording = home.json(&["repeats"])[0]["wordings"][0].clone();
    assert_eq!(wording["uses"], 2);
    assert_eq!(wording["finished"], 1);
    assert_eq!(wording["interrupted"], 1);

    let id = wording["latest_turn"].as_str().unwrap();
    home.ok(&["reuse", id, "fix-tests"]);
    let saved = fs::read_to_string(home.path(".claude/commands/fix-tests.md")).unwrap();
    assert!(saved.ends_with("disable-model-invocation: true\n---\n\nRun the tests: fix ! `what` fails\n"));

    assert!(home.fails(&["reuse", id, "fix-tests", "--skill"]).contains("already there"));
    assert!(home.fails(&["reuse", id, "../x"]).contains("cannot be a name"));
}
