//! Agents tell one thing in two places, or two things at once. Each prompt must count once, with its own work.

use std::fs;

use serde_json::{Value, json};

use crate::{Home, samples::sample};

const COPILOT: &str = ".copilot/session-state/s1/events.jsonl";
const EDITOR: &str = ".config/Code/User";

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn event(second: u32, kind: &str, data: Value) -> Value {
    json!({ "id": format!("e{second}"), "timestamp": format!("2026-05-01T10:00:{second:02}Z"), "type": kind, "data": data })
}

fn creation(second: u32, path: &str) -> Value {
    let call = json!({ "toolCallId": path, "name": "create", "arguments": { "path": path, "file_text": "x" } });
    event(second, "assistant.message", json!({ "toolRequests": [call], "outputTokens": 10 }))
}

async fn prompts(home: &Home) -> Vec<String> {
    home.turns().await.into_iter().map(|turn| turn.prompt).collect()
}

#[tokio::test]
async fn only_an_edit_that_succeeded_counts_though_a_prompt_came_before_its_result() {
    let home = Home::new().await;
    let ended = |second, path, success| {
        event(second, "tool.execution_complete", json!({ "toolCallId": path, "success": success }))
    };
    let events = [
        event(1, "user.message", json!({ "content": "Write them" })),
        creation(2, "/made"),
        creation(3, "/failed"),
        creation(4, "/never"),
        event(5, "user.message", json!({ "content": "Hurry" })),
        ended(6, "/made", true),
        ended(7, "/failed", false),
    ];
    home.write(COPILOT, lines(&events));

    let [first, second] = home.turns().await.try_into().unwrap();
    assert_eq!((first.files, second.files), (vec!["/made".to_owned()], Vec::new()));
    assert_eq!(first.tokens.output_tokens, 30);
}

#[tokio::test]
async fn totals_add_only_what_answers_have_not_told() {
    let home = Home::new().await;
    let metrics = json!({ "m": { "usage": { "inputTokens": 100, "outputTokens": 10 } } });
    let events = [
        event(1, "user.message", json!({ "content": "Write it" })),
        creation(2, "/made"),
        event(3, "session.shutdown", json!({ "modelMetrics": metrics })),
        event(4, "session.shutdown", json!({ "modelMetrics": metrics, "accountingSnapshot": {} })),
    ];
    home.write(COPILOT, lines(&events));

    let [turn] = home.turns().await.try_into().unwrap();
    assert_eq!((turn.tokens.input_tokens, turn.tokens.output_tokens), (100, 10));
}

#[tokio::test]
async fn a_logged_line_counts_only_if_no_chat_ever_told_it() {
    let home = Home::new().await;
    let chat = home.write(".gemini/tmp/shop/chats/session-2026-05-01T10-00-s1.jsonl", sample("gemini.jsonl"));
    let log = json!([
        { "sessionId": "resumed", "message": "Fix the total", "timestamp": "2026-05-01T10:00:00Z" },
        { "sessionId": "deleted", "message": "Round it", "timestamp": "2026-05-02T10:00:00Z" },
    ]);
    home.write(".gemini/tmp/shop/logs.json", log.to_string());
    assert_eq!(prompts(&home).await, ["Fix the total", "Round it"]);

    fs::remove_file(chat).unwrap();
    home.rebuild().await;
    assert_eq!(prompts(&home).await, ["Fix the total", "Round it"]);
}

#[tokio::test]
async fn an_extensions_transcript_waits_for_the_editors_own_file() {
    let home = Home::new().await;
    let workspace = format!("{EDITOR}/workspaceStorage/w1");
    let now = recall_config::dates::now();
    let prompt =
        json!({ "id": "e1", "timestamp": now, "type": "user.message", "data": { "content": "Fix the total" } });
    home.write(&format!("{workspace}/GitHub.copilot-chat/transcripts/s1.jsonl"), lines(&[prompt]));
    home.sweep().await;

    home.lay(&format!("{workspace}/chatSessions/s1.jsonl"), "vscode.jsonl").await;
    assert_eq!(prompts(&home).await, ["Fix the total"]);
}

#[tokio::test]
async fn the_editors_list_tells_a_subtask_from_a_prompt() {
    let home = Home::new().await;
    for (task, at, text) in [("own", 1_777_629_600_000_i64, "Fix the total"), ("sub", 1_777_629_601_000, "Count")] {
        let path = format!("{EDITOR}/globalStorage/rooveterinaryinc.roo-cline/tasks/{task}/ui_messages.json");
        home.write(&path, json!([{ "ts": at, "type": "say", "say": "text", "text": text }]).to_string());
    }
    let state =
        json!({ "taskHistory": [{ "id": "own", "workspace": "/shop" }, { "id": "sub", "parentTaskId": "own" }] });
    let statements = format!(
        "CREATE TABLE ItemTable (key, value); INSERT INTO ItemTable VALUES ('RooVeterinaryInc.roo-cline', '{state}')"
    );
    home.database(&format!("{EDITOR}/globalStorage/state.vscdb"), &statements).await;

    let [own, delegated] = home.turns().await.try_into().unwrap();
    assert_eq!((own.prompt.as_str(), own.cwd.as_str()), ("Fix the total", "/shop"));
    assert!(!delegated.has_prompt);
}

#[tokio::test]
async fn a_transcript_fills_in_for_messages_that_the_database_lacks() {
    let home = Home::new().await;
    let statements = sample("cursor.sql") + "DELETE FROM cursorDiskKV WHERE key LIKE 'bubbleId:%';";
    home.database(".config/Cursor/User/globalStorage/state.vscdb", &statements).await;
    home.lay(".cursor/projects/shop/agent-transcripts/s1/s1.jsonl", "cursor.jsonl").await;
    assert_eq!(prompts(&home).await, ["Fix the total"]);
}

#[tokio::test]
async fn an_older_export_changes_nothing_that_a_newer_one_told() {
    let home = Home::new().await;
    let said = |id: u32| json!({ "uuid": id.to_string(), "sender": "human", "text": "Hi", "created_at": format!("2026-05-0{id}T10:00:00Z") });
    for (name, messages) in [("New name", vec![said(1), said(2)]), ("Old name", vec![said(1)])] {
        let export = json!([{ "uuid": "c1", "name": name, "chat_messages": messages }]);
        home.import_file(&home.write(&format!("{name}/conversations.json"), export.to_string())).await;
    }
    let titles: Vec<String> = home.turns().await.into_iter().map(|turn| turn.session_title).collect();
    assert_eq!(titles, ["New name", "New name"]);
}

#[tokio::test]
async fn a_transcript_that_names_its_folder_only_in_dashes_can_be_excluded_later() {
    let home = Home::new().await;
    let prompt = json!({ "role": "user", "message": { "content": "<user_query>Hi</user_query>" } });
    home.write(".cursor/projects/work-client/agent-transcripts/s1.jsonl", lines(&[prompt]));
    assert_eq!(prompts(&home).await, ["Hi"]);

    home.write("recall/config.toml", "exclude = ['/work/client']");
    assert!(prompts(&home).await.is_empty());
}
