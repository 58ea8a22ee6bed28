//! Prompt histories, and which of an agent's files are archived.

use recall_agents::{Paste, Placeholder, Role, parse_history};
use recall_model::Agent;
use serde_json::json;

use crate::jsonl;

#[test]
fn built_in_commands_shell_lines_and_repeats_are_not_prompts() {
    let lines = ["/clear", "!ls", "/triage 4", "yes", "yes", "/usr/bin is odd"]
        .map(|text| json!({ "display": text, "timestamp": 1_700_000_000_000_i64 }));

    let history = parse_history(Agent::Claude, jsonl(&lines).as_bytes()).unwrap();

    let prompts: Vec<_> = history.lines.iter().map(|line| line.prompt.text.as_str()).collect();
    assert_eq!(prompts, ["/triage 4", "yes", "/usr/bin is odd"]);
    assert_ne!(history.lines[0].prompt.id, history.lines[1].prompt.id);
}

#[test]
fn a_paste_names_its_side_file_and_cannot_name_another() {
    let pastes = json!({ "1": { "contentHash": "ab" }, "12": { "contentHash": "../../x" } });
    let line =
        json!({ "display": "[Pasted text #12 +2 lines] [Pasted text #1]", "pastedContents": pastes, "timestamp": 1 });

    let history = parse_history(Agent::Claude, jsonl(&[line]).as_bytes()).unwrap();
    let expected = Placeholder { text: "[Pasted text #1]".to_owned(), paste: Paste::File("paste-cache/ab.txt".into()) };
    assert_eq!(history.lines[0].pastes, [expected]);
}

#[test]
fn credentials_and_settings_are_never_archived() {
    for (agent, path) in [
        (Agent::Claude, ".credentials.json"),
        (Agent::Claude, "settings.json"),
        (Agent::Codex, "auth.json"),
        (Agent::Pi, "auth.json"),
    ] {
        assert_eq!(recall_agents::of(agent).files().role(path), None);
    }

    let role = recall_agents::of(Agent::Claude).files().role("projects/p/s/subagents/agent-a.jsonl");
    assert_eq!(role, Some(Role::Transcript));
}
