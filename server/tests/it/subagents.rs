//! Work that no prompt leads to can be found, and work that is recorded twice counts once.

use serde_json::{Value, json};

use crate::{home::Home, session::Session};

fn step(uuid: &str) -> Value {
    let call = json!({ "type": "tool_use", "id": "inner", "name": "Grep", "input": { "pattern": "walrus" } });
    let message =
        json!({ "id": "msg_0123456789abcdef", "model": "m", "content": [call], "usage": { "output_tokens": 7 } });
    json!({ "type": "assistant", "uuid": uuid, "message": message })
}

fn subagent_of(home: &Home, session: &Session) -> Session {
    let mut subagent = home.session(&session.id);
    subagent.file = home.path(&format!(".claude/projects/shop/{}/subagents/agent-a1.jsonl", session.id));
    subagent.at = session.at;
    subagent
}

#[track_caller]
fn assert_counted_once(home: &Home) {
    let usage = home.json(&["usage"]);
    let greps = usage["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "Grep").unwrap();
    assert_eq!(usage["totals"]["output_tokens"], 7);
    assert_eq!(greps["calls"], 1);

    let id = home.json(&["search", "walrus"])[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(home.ok(&["export", &id, "-f", "json"]).matches("walrus").count(), 1);
}

#[test]
fn a_step_counts_once_with_or_without_its_subagents_own_file() {
    let home = Home::new();
    let mut session = home.session("s1");
    let call = json!([{ "type": "tool_use", "id": "outer", "name": "Task", "input": { "prompt": "look" } }]);
    let progress = json!({ "type": "agent_progress", "agentId": "a1", "message": step("step") });
    session.prompt("find it").write("assistant", call, json!({}));
    session.write("progress", Value::Null, json!({ "parentToolUseID": "outer", "data": progress }));
    assert_counted_once(&home);

    subagent_of(&home, &session).prompt("look").write("assistant", Value::Null, step("step"));
    assert_counted_once(&home);
}

#[test]
fn a_subagent_whose_session_is_lost_is_found_and_is_no_prompt() {
    let home = Home::new();
    let session = home.session("s1");
    subagent_of(&home, &session).prompt("look around").write("assistant", Value::Null, step("step"));

    assert_counted_once(&home);
    assert_eq!(home.prompts(), [] as [&str; 0]);
    assert_eq!(home.json(&["list"])[0]["title"], "look around");
}
