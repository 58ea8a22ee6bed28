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

fn in_package(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
fn check(path: &str, found: &str) {
    if std::env::var_os("RECALL_UPDATE_SNAPSHOTS").is_some() {
        write(&in_package(path), found);
    }
    let kept = fs::read_to_string(in_package(path)).unwrap();
    let differing = |a: &str, b: &str| {
        a.lines().filter(|line| !b.lines().any(|other| other == *line)).collect::<Vec<_>>().join("\n")
    };
    assert!(kept == found, "{path} has lost:\n{}\n\nand gained:\n{}", differing(&kept, found), differing(found, &kept));
}

fn copy(fixture: &str, to: &Path) {
    let from = in_package("tests/fixtures").join(fixture);
    for file in walkdir::WalkDir::new(&from).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
    {
        write(&to.join(file.path().strip_prefix(&from).unwrap()), fs::read(file.path()).unwrap());
    }
}

/// A data folder as 0.1.0 left it, with every kind of thing that it keeps. It is never written anew.
fn released() -> Home {
    let home = Home::new();
    copy("0.1.0/data", &home.data);
    home.ok(&["import"]);
    home
}

/// All that a person could see of it, as one value.
fn everything(home: &Home) -> Value {
    let turns = [home.json(&["prompts", "-n", "0"]), home.json(&["prompts", "-n", "0", "--deleted"])];
    let whole = |turn: &Value| {
        let mut arguments = vec!["show", turn["id"].as_str().unwrap(), "--no-sweep"];
        if turn["deleted"] == true {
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
        let bodies: Vec<_> = turn["segments"]
            .as_array()
            .unwrap()
            .iter()
            .map(|segment| recall_model::text::one_line(segment["body"].as_str().unwrap(), 30))
            .collect();
        json!([fields.map(|field| &turn[field]), bodies]).to_string()
    };
    json!({
        "turns": turns.iter().flat_map(|turns| turns.as_array().unwrap()).map(whole).collect::<Vec<_>>(),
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
    let mut expected: Value =
        serde_json::from_slice(&fs::read(in_package("tests/fixtures/0.1.0/expected.json")).unwrap()).unwrap();
    // It was still in the spool.
    expected["turns"].as_array_mut().unwrap().retain(|turn| !turn.as_str().unwrap().contains("Still in the spool"));
    assert_eq!(everything(&home), expected);
}

fn shape(value: &Value, path: &str, into: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Array(items) => return items.iter().for_each(|item| shape(item, &format!("{path}[]"), into)),
        Value::Object(fields) => {
            return fields.iter().for_each(|(name, field)| shape(field, &format!("{path}.{name}"), into));
        }
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
    };
    into.insert(format!("{path}: {kind}\n"));
}

#[test]
fn json_keeps_its_shapes() {
    let mut home = released();
    home.variables.push(("RECALL_SYNC_PASSPHRASE", "correct horse battery staple".to_owned()));
    home.session("s1").turn("Print the walrus key", &crate::memory::key());
    home.write(".claude/recall-spool/prompts/1700000000000000000-a.json", r#"{"prompt": "old"}"#);
    let (turn, mut shapes) =
        (home.json(&["search", "doubled", "timeout"])[0]["id"].as_str().unwrap().to_owned(), BTreeSet::new());
    let commands = "import|prompts|search retry|show TURN|show SESSION|list|bookmark TURN|tag TURN a|alias /home/demo/payments-api pay|export TURN\
        |blame /home/demo/payments-api/tests/charge.rs|usage|repeats|reuse TURN saved|secrets|docs|docs list|remember x --source a --evidence b\
        |context --cwd /home/demo/payments-api|audit --days 99999|audit --mute TURN|restore TURN --cwd .|migrate|stats|verify|config|backup copy|recover\
        |install --no-service|sync init shared|sync status|sync push-key|delete TURN -y|undelete TURN|forget s1 -y";
    for command in commands.split('|') {
        let line = command.replace("TURN", &turn).replace("SESSION", SESSION);
        shape(&home.json(&line.split(' ').collect::<Vec<_>>()), &format!("{command} → "), &mut shapes);
    }
    home.write(".claude/settings.json", "{}");
    shape(&serde_json::from_slice(&home.run(&["doctor", "--json"]).stdout).unwrap(), "doctor → ", &mut shapes);
    check("tests/snapshots/json.txt", &String::from_iter(shapes));
}

#[test]
fn every_route_still_answers() {
    let home = released();
    let (turn, server) = (home.newest_id(), home.serve());
    for route in include_str!("../snapshots/routes.txt").lines() {
        let path = route.replace("TURN", &turn).replace("SESSION", SESSION);
        let statuses = [server.credentials(), format!("Host: {}\r\n", server.address)]
            .map(|headers| server.send(&format!("GET {path}"), &headers, b"").0);
        assert_eq!(statuses, [200, 401], "{route}");
    }
}

#[test]
fn mcp_keeps_its_tools() {
    let home = Home::new();
    check(
        "tests/snapshots/mcp.json",
        &format!("{:#}\n", Client::start(&home).request("tools/list", json!({}))["tools"]),
    );
}

#[test]
fn the_settings_page_has_every_key_and_its_default() {
    let (home, listed) = (Home::new(), include_str!("../../src/cli/commands/settings.toml"));
    let defaults = home.json(&["config"]);
    write(&home.data.join("config.toml"), listed);
    let as_listed = home.json(&["config"]);
    for (key, default) in defaults["memory"].as_object().unwrap() {
        assert!(
            listed.contains(&format!("\n{key} = ")) && (default.is_array() || as_listed["memory"][key] == *default),
            "{key}"
        );
    }
    let intro = "`config.toml` is in the data folder, and `recall config` shows what is in force. Every key is optional,\n\
        and an unknown one is an error. Values are the defaults, except for lists and where a comment says otherwise.";
    check("../docs/settings.md", &format!("# Settings\n\n{intro}\n\n```toml\n{listed}```\n"));
}

#[test]
fn the_command_page_is_the_help() {
    fn section(command: &mut clap::Command, page: &mut String) {
        let help = trimmed(&command.render_help().to_string(), page);
        *page += &format!("\n## {}\n\n```text\n{help}\n```\n", command.get_bin_name().unwrap_or("recall"));
        command.get_subcommands_mut().filter(|inner| inner.get_name() != "help").for_each(|inner| section(inner, page));
    }
    /// The groups that many commands share are shown once.
    fn trimmed(help: &str, page: &str) -> String {
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_shared = |part: &str| {
            ["Global options:", "Filters:"].iter().any(|name| part.starts_with(name))
                && words(page).contains(&words(part))
        };
        let parts = help.trim().split("\n\n").take_while(|part| !part.starts_with("config.toml is"));
        let parts = parts.map(|part| {
            if is_shared(part) { format!("{} as above", part.lines().next().unwrap()) } else { part.to_owned() }
        });
        parts.filter(|part| part != "Global options: as above").collect::<Vec<_>>().join("\n\n").replace(" \n", "\n")
    }
    let mut page =
        "# Commands\n\nThis page is made from `recall --help`. `recall man DIR` writes the same as man pages.\n"
            .to_owned();
    let mut recall = recall::cli::definition().term_width(100);
    recall.build();
    section(&mut recall, &mut page);
    check("../docs/commands.md", &page);
}
