//! The agents that are kept in journals, through the programs: install, the hook, doctor, restore and forget.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::json;

use crate::home::{Home, execute};

fn sample(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/ingest/tests/samples").join(name)).unwrap()
}

/// With `~/shop` for its folder.
fn sample_in(home: &Home, name: &str) -> String {
    fs::create_dir_all(home.path("shop")).unwrap();
    sample(name).replace("/shop", home.path("shop").to_str().unwrap())
}

fn database(home: &Home, inside: &str, statements: &str) {
    execute(&home.write(inside, ""), statements);
}

/// Every file outside the data folder.
fn others_files(home: &Home) -> BTreeMap<String, String> {
    let entries = walkdir::WalkDir::new(home.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    let files = entries.filter(|path| path.is_file() && !path.starts_with(&home.data));
    files.map(|path| (path.display().to_string(), fs::read_to_string(&path).unwrap())).collect()
}

#[test]
fn install_wires_each_agent_that_is_there_and_uninstall_gives_back_the_same_bytes() {
    let home = Home::new();
    let settings = [
        (".config/opencode/opencode.jsonc", "{\n  // Mine.\n  \"mcp\": {},\n}"),
        (".gemini/settings.json", "{\"theme\":\"dark\"}"),
        (".config/zed/settings.json", "// Zed\r\n{\r\n\t\"vim_mode\": true /* yes */\r\n}\r\n"),
        (".cursor/mcp.json", "{\n}\n"),
    ];
    for (path, text) in settings {
        home.write(path, text);
    }
    for folder in [".copilot", ".qwen", ".kimi-code", ".local/share/crush", ".cline/data"] {
        fs::create_dir_all(home.path(folder)).unwrap();
    }
    let before = others_files(&home);

    home.ok(&["install", "--no-service"]);
    let read = |path: &str| fs::read_to_string(home.path(path)).unwrap();
    let made = [
        ".config/opencode/plugin/recall.ts",
        ".copilot/hooks/recall.json",
        ".copilot/mcp-config.json",
        ".qwen/settings.json",
        ".kimi-code/mcp.json",
        ".config/crush/crush.json",
        ".cline/data/settings/cline_mcp_settings.json",
        ".agents/skills/recall/SKILL.md",
    ];
    for path in made.into_iter().chain(settings.map(|(path, _)| path)) {
        assert!(read(path).contains("--recall-home"), "{path}");
    }
    assert!(read(settings[0].0).contains("// Mine.") && read(settings[2].0).contains("/* yes */"));
    assert!(!home.path(".claude").exists() && !home.path(".config/kilo").exists());
    assert!(!home.ok(&["install", "--no-service"]).contains("Done:"));

    home.ok(&["uninstall"]);
    assert_eq!(others_files(&home), before);
}

#[test]
fn uninstall_keeps_what_was_changed_since() {
    let home = Home::new();
    let path = home.write(".gemini/settings.json", "{\n  \"theme\": \"dark\"\n}\n");
    home.ok(&["install", "--no-service"]);
    fs::write(
        &path,
        fs::read_to_string(&path).unwrap().replace("\"theme\": \"dark\"", "/* Now */ \"theme\": \"light\""),
    )
    .unwrap();

    home.ok(&["uninstall"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "{\n  /* Now */ \"theme\": \"light\"\n}\n");
}

#[test]
fn a_hook_that_an_editor_borrows_is_credited_to_the_editor_and_joins_its_turn() {
    let home = Home::new();
    home.ok(&["import"]);
    let cursor = json!({ "hook_event_name": "beforeSubmitPrompt", "cursor_version": "3", "conversation_id": "s1" });
    let transcript = "/User/workspaceStorage/w1/GitHub.copilot-chat/transcripts/s2.jsonl";
    let vs_code = json!({ "hook_event_name": "UserPromptSubmit", "session_id": "s2", "transcript_path": transcript });
    for mut payload in [cursor, vs_code] {
        payload["prompt"] = json!("Fix the total");
        home.hook(payload);
    }
    database(&home, ".config/Cursor/User/globalStorage/state.vscdb", &sample("cursor.sql"));

    let turns = home.json(&["prompts"]);
    let agents: Vec<_> = turns.as_array().unwrap().iter().map(|turn| turn["agent"].as_str().unwrap()).collect();
    assert_eq!(agents, ["vscode", "cursor"]);
}

#[test]
fn doctor_names_a_damaged_database_and_an_agent_that_deletes() {
    let home = Home::new();
    home.write(".gemini/tmp/shop/chats/session-1.jsonl", sample("gemini.jsonl"));
    home.write(
        ".local/share/opencode/opencode.db",
        "This is no database, though it is long enough to be taken for one.",
    );
    assert_eq!(home.json(&["usage"])["totals"]["output_tokens"], 20);

    let report = String::from_utf8(home.run(&["doctor"]).stdout).unwrap();
    assert!(
        report.contains("opencode.db") && report.contains("Gemini CLI deletes its sessions after 30 days"),
        "{report}"
    );

    home.write(".gemini/settings.json", r#"{"general": {"sessionRetention": {"enabled": false}}}"#);
    assert!(!String::from_utf8(home.run(&["doctor"]).stdout).unwrap().contains("Gemini CLI deletes"));
}

#[test]
fn a_deleted_file_comes_back_as_it_was() {
    let home = Home::new();
    let events = sample_in(&home, "copilot.jsonl");
    let path = home.write(".copilot/session-state/s1/events.jsonl", &events);
    assert_eq!(home.json(&["restore", "s1"])["restored"], json!([]));

    fs::remove_dir_all(home.path(".copilot")).unwrap();
    assert_eq!(home.json(&["restore", "s1"])["command"], json!(["copilot", "--resume=s1"]));
    assert_eq!(fs::read_to_string(path).unwrap(), events);
    assert_eq!(home.prompts(), ["Fix the total"]);
}

#[test]
fn a_session_goes_back_into_a_database_only_through_its_agent() {
    let home = Home::new();
    database(&home, ".local/share/opencode/opencode.db", &sample_in(&home, "opencode.sql"));
    database(&home, ".local/share/zed/threads/threads.db", &sample("zed.sql"));
    assert!(home.fails(&["resume", "zed:s1"]).contains("recall handoff s1"));

    execute(&home.path(".local/share/opencode/opencode.db"), "DELETE FROM session");
    assert!(home.fails(&["restore", "ses_1"]).contains("opencode could not be started"));

    let stand_in = home.write("stand-ins/opencode", "#!/bin/sh\n/bin/cp \"$2\" \"$HOME/$1.json\"\n");
    fs::set_permissions(stand_in, fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(home.json(&["restore", "ses_1"])["command"], json!(["opencode", "--session", "ses_1"]));
    let imported: serde_json::Value = serde_json::from_slice(&fs::read(home.path("import.json")).unwrap()).unwrap();
    assert_eq!(imported["messages"][0]["parts"][0]["text"], "Fix the total");
}

#[test]
fn forget_masks_a_text_in_a_log_and_names_a_database() {
    let home = Home::new();
    let log = home.write(".qwen/projects/-shop/chats/s1.jsonl", sample("qwen.jsonl"));
    database(&home, ".config/Cursor/User/globalStorage/state.vscdb", &sample("cursor.sql"));

    let report = home.json(&["forget", "--text", "total is wrong", "--sources", "-y"]);
    assert!(!fs::read_to_string(log).unwrap().contains("total is wrong"));
    assert_eq!(report["databases_holding"], json!([home.path(".config/Cursor/User/globalStorage/state.vscdb")]));
    assert_eq!(home.prompts().len(), 2);
    home.assert_nowhere("total is wrong");
}

#[test]
fn forget_names_the_very_files_that_hold_a_text() {
    let home = Home::new();
    home.write(".copilot/session-state/s1/events.jsonl", sample("copilot.jsonl"));
    let title = home.write(".copilot/session-state/s1/workspace.yaml", "name: Fix the total");

    let report = home.json(&["forget", "--text", "Fix the total", "--sources", "-y"]);
    assert_eq!(report["databases_holding"], json!([title]));
}

#[test]
fn a_forgotten_prompt_does_not_come_back_from_a_log_of_typed_lines() {
    let home = Home::new();
    home.write(".gemini/tmp/shop/chats/session-2026-05-01T10-00-s1.jsonl", sample("gemini.jsonl"));
    let turn = home.json(&["prompts"])[0].clone();
    home.json(&["forget", turn["id"].as_str().unwrap(), "-y"]);

    // As on a machine that has the rule, and never had the chat.
    let line = json!({ "sessionId": "s1", "message": "Fix the total", "timestamp": "2026-05-01T10:00:00Z" });
    let other = Home::new();
    let rules = home.data.join("archive/rules");
    for rule in fs::read_dir(&rules).unwrap().map(Result::unwrap) {
        let copy = other.data.join("archive/rules").join(rule.file_name());
        recall_config::private::write(&copy, &fs::read(rule.path()).unwrap()).unwrap();
    }
    other.write(".gemini/tmp/shop/logs.json", json!([line]).to_string());
    assert!(other.prompts().is_empty());
}
