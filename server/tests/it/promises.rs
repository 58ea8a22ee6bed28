//! What programs and stored data rely on. If one of these fails, a release is about to break someone.
//! After an addition, `RECALL_UPDATE_SNAPSHOTS=1 cargo test promises` writes the files anew.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    home::{Home, write},
    mcp::Client,
};

const SESSION: &str = "6513270e-269e-4d37-b2a7-4de452e6b438";

pub fn in_package(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The lines of `text` that `other` does not have.
fn lines_only_in(text: &str, other: &str) -> String {
    let lines: Vec<_> = text.lines().filter(|line| !other.lines().any(|known| known == *line)).collect();
    lines.join("\n")
}

#[track_caller]
pub fn check(path: &str, found: &str) {
    if std::env::var_os("RECALL_UPDATE_SNAPSHOTS").is_some() {
        write(&in_package(path), found);
    }

    let kept = fs::read_to_string(in_package(path)).unwrap();
    assert!(
        kept == found,
        "{path} has lost:\n{}\n\nand gained:\n{}",
        lines_only_in(&kept, found),
        lines_only_in(found, &kept)
    );
}

pub fn copy(fixture: &str, to: &Path) {
    let from = in_package("tests/fixtures").join(fixture);
    for entry in walkdir::WalkDir::new(&from) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            let inside = entry.path().strip_prefix(&from).unwrap();
            write(&to.join(inside), fs::read(entry.path()).unwrap());
        }
    }
}

/// A data folder as 0.1.0 left it, with every kind of thing that it keeps. It is never written anew.
fn released() -> Home {
    let home = Home::new();
    copy("0.1.0/data", &home.data);
    home.ok(&["import"]);
    home
}

/// A listed turn's fields and the start of each of its segments, as one line of JSON.
fn turn_line(home: &Home, listed: &Value) -> String {
    let mut arguments = vec!["show", listed["id"].as_str().unwrap(), "--no-sweep"];
    if listed["deleted"] == true {
        arguments.push("--raw");
    }
    let turn = home.json(&arguments);

    let fields = [
        "id",
        "session_id",
        "project",
        "project_name",
        "timestamp",
        "prompt",
        "bookmarked",
        "deleted",
        "tags",
        "note",
        "machine_name",
        "outvoted_edits",
    ];
    let mut bodies = Vec::new();
    for segment in turn["segments"].as_array().unwrap() {
        bodies.push(recall_model::text::one_line(segment["body"].as_str().unwrap(), 30));
    }
    json!([fields.map(|field| &turn[field]), bodies]).to_string()
}

/// All that a person could see of a data folder, as one value.
fn everything(home: &Home) -> Value {
    let live = home.json(&["prompts", "-n", "0"]);
    let deleted = home.json(&["prompts", "-n", "0", "--deleted"]);
    let listed = live.as_array().unwrap().iter().chain(deleted.as_array().unwrap());
    let turns: Vec<_> = listed.map(|turn| turn_line(home, turn)).collect();

    json!({
        "turns": turns,
        "notes": home.json(&["docs", "list"])[0]["excerpt"],
        "muted": home.json(&["audit"])["muted"][0]["id"],
        "labelled": home.json(&["list", "-p", "billing"])[0]["session_id"],
    })
}

#[test]
fn the_released_store_opens_whole() {
    let home = released();

    check("tests/fixtures/0.1.0/expected.json", &format!("{:#}\n", everything(&home)));
    home.ok(&["verify"]);
    assert_eq!(home.json(&["audit", "--days", "99999"])["totals"]["injections"], 1);
    assert_eq!(home.in_library("SELECT session_id FROM digests"), [SESSION]);

    home.session("s1").turn("It was zq9xk4v7w", "ok");
    assert!(home.prompts().contains(&"It was *********".to_owned()));

    let snapshot = home.files("backups").into_iter().find(|file| file.to_string_lossy().contains("/before-")).unwrap();
    home.ok(&["recover", "--from", snapshot.to_str().unwrap()]);
    assert_eq!(home.json(&["prompts", "--deleted"]), json!([]));
}

#[test]
fn the_released_shared_store_gives_the_same_history() {
    let mut home = Home::new();
    copy("0.1.0/shared", &home.path("shared"));
    home.variables.push(("RECALL_SYNC_PASSPHRASE", "correct horse battery staple".to_owned()));

    home.ok(&["sync", "init", "shared"]);

    let released = fs::read(in_package("tests/fixtures/0.1.0/expected.json")).unwrap();
    let mut expected: Value = serde_json::from_slice(&released).unwrap();
    // It was still in the spool.
    expected["turns"].as_array_mut().unwrap().retain(|turn| !turn.as_str().unwrap().contains("Still in the spool"));
    assert_eq!(everything(&home), expected);
}

/// Adds a line for each plain value inside `value`, with its path and its type.
fn shape(value: &Value, path: &str, into: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Array(items) => {
            for item in items {
                shape(item, &format!("{path}[]"), into);
            }
            return;
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                shape(field, &format!("{path}.{name}"), into);
            }
            return;
        }
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
    };
    into.insert(format!("{path}: {kind}\n"));
}

/// In the order in which they run. `TURN` and `SESSION` stand for ids.
const JSON_COMMANDS: &[&str] = &[
    "import",
    "prompts",
    "search retry",
    "show TURN",
    "show SESSION",
    "show TURN --grep timeout",
    "meaning status",
    "list",
    "bookmark TURN",
    "tag TURN a",
    "alias /home/demo/payments-api pay",
    "projects",
    "merge docs-site pay",
    "export TURN",
    "blame /home/demo/payments-api/tests/charge.rs",
    "fix failed",
    "commands",
    "lessons",
    "decisions",
    "file /home/demo/payments-api/tests/charge.rs",
    "handoff SESSION",
    "recap --days 99999",
    "usage",
    "repeats",
    "reuse TURN saved",
    "secrets",
    "docs",
    "docs list",
    "remember x --source a --evidence b",
    "context --cwd /home/demo/payments-api",
    "audit --days 99999",
    "audit --mute TURN",
    "restore TURN --cwd .",
    "migrate",
    "stats",
    "verify",
    "config",
    "backup copy",
    "recover",
    "install --no-service",
    "sync init shared",
    "sync status",
    "sync push-key",
    "delete TURN -y",
    "undelete TURN",
    "forget s1 -y",
];

#[test]
fn json_keeps_its_shapes() {
    let mut home = released();
    home.variables.push(("RECALL_SYNC_PASSPHRASE", "correct horse battery staple".to_owned()));
    home.session("s1").turn("Print the walrus key", &crate::memory::key());
    home.write(".claude/recall-spool/prompts/1700000000000000000-a.json", r#"{"prompt": "old"}"#);
    let turn = home.json(&["search", "doubled", "timeout"])[0]["id"].as_str().unwrap().to_owned();

    let mut shapes = BTreeSet::new();
    for command in JSON_COMMANDS {
        let line = command.replace("TURN", &turn).replace("SESSION", SESSION);
        let arguments: Vec<_> = line.split(' ').collect();
        shape(&home.json(&arguments), &format!("{command} → "), &mut shapes);
    }

    home.write(".claude/settings.json", "{}");
    let report: Value = serde_json::from_slice(&home.run(&["doctor", "--json"]).stdout).unwrap();
    shape(&report, "doctor → ", &mut shapes);

    check("tests/snapshots/json.txt", &String::from_iter(shapes));
}

#[test]
fn every_route_still_answers() {
    let home = released();
    let turn = home.newest_id();
    let server = home.serve();
    let without_token = format!("Host: {}\r\n", server.address);

    for route in include_str!("../snapshots/routes.txt").lines() {
        let path = route.replace("TURN", &turn).replace("SESSION", SESSION);
        for (headers, expected) in [(&server.credentials(), 200), (&without_token, 401)] {
            let (status, _) = server.send(&format!("GET {path}"), headers, b"");
            assert_eq!(status, expected, "{route}");
        }
    }
}

#[test]
fn mcp_keeps_its_tools() {
    let home = Home::new();

    let answer = Client::start(&home).request("tools/list", json!({}));

    check("tests/snapshots/mcp.json", &format!("{:#}\n", answer["tools"]));
}

#[test]
fn the_settings_page_has_every_key_and_its_default() {
    let home = Home::new();
    let listed = include_str!("../../lib/src/cli/commands/settings.toml");
    let defaults = home.json(&["config"]);
    write(&home.data.join("config.toml"), listed);
    let as_listed = home.json(&["config"]);

    for (key, default) in defaults["memory"].as_object().unwrap() {
        assert!(listed.contains(&format!("\n{key} = ")), "{key}");
        if !default.is_array() && !default.is_null() {
            assert_eq!(as_listed["memory"][key], *default, "{key}");
        }
    }

    let intro = "`config.toml` is in the data folder, and `recall config` shows what is in force. Every key is optional,\n\
        and an unknown one is an error. Values are the defaults, except for lists and where a comment says otherwise.";
    check("../docs/settings.md", &format!("# Settings\n\n{intro}\n\n```toml\n{listed}```\n"));
}

#[test]
fn config_prints_every_setting_as_it_is_in_force() {
    let mut home = Home::new();
    write(&home.data.join("config.toml"), "[memory]\nenabled = true\nmax_chars = 900");
    home.variables.push(("RECALL_MEMORY_START", "0".to_owned()));

    let printed = home.ok(&["config"]);

    let rows: Vec<_> = printed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in ["memory.enabled true", "memory.max_chars 900", "memory.on_start false", "language unset"] {
        assert!(rows.iter().any(|printed| printed == row), "{row} is not in {printed}");
    }
    let listed = include_str!("../../lib/src/cli/commands/settings.toml");
    let keys = listed.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    for key in keys.filter(|key| !["agent", "path", "glob", "tag"].contains(key)) {
        assert!(printed.contains(&format!("{key} ")), "{key}");
    }
}

/// Adds the help of a command and of all its subcommands.
fn add_sections(command: &mut clap::Command, page: &mut String) {
    let help = trimmed(&command.render_help().to_string(), page);
    let name = command.get_bin_name().unwrap_or("recall");
    *page += &format!("\n## {name}\n\n```text\n{help}\n```\n");

    for subcommand in command.get_subcommands_mut() {
        if subcommand.get_name() != "help" {
            add_sections(subcommand, page);
        }
    }
}

/// The groups that many commands share are shown once.
fn trimmed(help: &str, page: &str) -> String {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");

    let mut parts = Vec::new();
    for part in help.trim().split("\n\n") {
        if part.starts_with("config.toml is") {
            break;
        }
        let is_shared = part.starts_with("Global options:") || part.starts_with("Filters:");
        if is_shared && words(page).contains(&words(part)) {
            let heading = part.lines().next().unwrap();
            parts.push(format!("{heading} as above"));
        } else {
            parts.push(part.to_owned());
        }
    }

    parts.retain(|part| part != "Global options: as above");
    parts.join("\n\n").replace(" \n", "\n")
}

#[test]
fn the_command_page_is_the_help() {
    let intro = "This page is made from `recall --help`. `recall man DIR` writes the same as man pages.";
    let mut page = format!("# Commands\n\n{intro}\n");
    let mut recall = recall_server::cli::definition().term_width(100);
    recall.build();

    add_sections(&mut recall, &mut page);

    check("../docs/commands.md", &page);
}
