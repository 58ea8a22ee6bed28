//! Every `console` example in the manual prints what the page says. `RECALL_UPDATE_SNAPSHOTS=1` rewrites them.
//!
//! Each page starts from the same invented history, and its examples run in order.

use std::fs;

use recall_config::dates;
use recall_model::{DAY, MINUTE, Millis};
use serde_json::json;

use crate::{
    home::{Home, text},
    promises::{check, in_package},
    session::Session,
};

/// The demo's dates count back from 2026-03-20.
const TODAY: Millis = 20_532 * DAY;
const OPENING: &str = "```console";
const CLOSING: &str = "```";

fn write_demo(home: &Home) {
    let demo = in_package("demo");
    for entry in walkdir::WalkDir::new(&demo).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let mut content = fs::read_to_string(entry.path()).unwrap();
        for days in 0..400 {
            content = content.replace(&format!("@DAY-{days}@"), &dates::rfc3339(TODAY - days * DAY)[..10]);
        }
        home.write(&format!(".{}", entry.path().strip_prefix(&demo).unwrap().display()), content);
    }
}

fn session(home: &Home, id: &str, days_ago: i64) -> Session {
    let mut session = home.session(id);
    session.cwd = "/home/demo/ledger".into();
    session.at = TODAY - days_ago * DAY + 615 * MINUTE;
    session
}

/// What the demo lacks: a cured error, a lesson, a decision and a secret.
fn write_ledger(home: &Home) {
    let run = |command: &str| json!({ "command": command });
    let edit = json!({
        "file_path": "/home/demo/ledger/ledger.go",
        "old_string": "total := roundCents(sum)",
        "new_string": "total := money.RoundCents(sum)",
    });
    session(home, "3e24a90c", 18)
        .prompt("Add refunds to the ledger.")
        .tool("Bash", run("go test ./..."), "Exit code 1\n./ledger.go:14:2: undefined: roundCents")
        .tool("Edit", edit, "The file was updated.")
        .tool("Bash", run("go test ./..."), "ok  \tledger\t0.21s");

    for (id, days_ago) in [("c1f06a3d", 17), ("7be2c90a", 16), ("82d5f1a6", 15)] {
        session(home, id, days_ago)
            .prompt(&format!("Review pull request {days_ago}."))
            .tool("Bash", run("gh pr diff --stat"), "Exit code 1\nunknown flag: --stat")
            .tool("Bash", run("gh pr diff --name-only"), "ledger.go");
    }

    let question = "Where should balances be kept?";
    let asked = json!([{ "question": question, "options": [{ "label": "Postgres" }, { "label": "Redis" }] }]);
    let answered = json!({ "toolUseResult": { "questions": asked, "answers": { question: "Postgres" } } });
    let mut deciding = session(home, "d7094be3", 14);
    deciding.prompt("Keep a running balance.");
    deciding.tool_with("AskUserQuestion", json!({ "questions": asked }), "Answered.", answered);

    session(home, "9b41e6d0", 13).turn("Connect with DB_PASSWORD=vK7mQ2xR9pLw4tZs and list the tables.", "Done.");
}

fn example_home() -> Home {
    let mut home = Home::new();
    home.variables.push(("TZ", "UTC".to_owned()));
    fs::create_dir_all(home.path("work/client")).unwrap();
    write_demo(&home);
    write_ledger(&home);
    home
}

/// What a terminal shows, with `~` for the home folder.
fn run(home: &Home, line: &str) -> String {
    // As a shell would.
    let expanded = line.replace(" ~/", &format!(" {}", home.path("").display()));
    let words = shlex::split(&expanded).unwrap();
    assert_eq!(words[0], "recall", "an example must be one recall command: {line}");
    let arguments: Vec<&str> = words[1..].iter().map(String::as_str).collect();

    let screen = tempfile::NamedTempFile::new().unwrap();
    let mut command = home.command("recall", &arguments);
    command.env_remove("RECALL_HOME");
    command.stdout(screen.as_file().try_clone().unwrap()).stderr(screen.as_file().try_clone().unwrap());
    let status = command.output().unwrap().status;

    let shown = text(&fs::read(screen.path()).unwrap());
    assert!(status.success(), "{line}: {shown}");
    let shown = shown.replace(home.path("").to_str().unwrap(), "~/");
    shown.trim_end().lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

fn with_real_output(page: &str) -> String {
    let home = example_home();
    let shows_first_import = page.contains("$ recall import\n");
    if !shows_first_import {
        run(&home, "recall import");
    }

    let mut rewritten = String::new();
    let mut is_in_example = false;
    for line in page.lines() {
        is_in_example &= line != CLOSING;
        let command = line.strip_prefix("$ ").filter(|_| is_in_example);
        if !is_in_example || command.is_some() {
            rewritten += &format!("{line}\n");
        }
        if let Some(command) = command {
            rewritten += &run(&home, command);
        }
        is_in_example |= line == OPENING;
    }
    rewritten
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the examples show Linux's folders")]
fn every_example_prints_what_its_page_says() {
    let mut checked = 0;
    for page in pages() {
        let written = fs::read_to_string(in_package(&page)).unwrap();
        if written.contains(OPENING) {
            check(&page, &with_real_output(&written));
            checked += 1;
        }
    }
    assert!(checked > 5);
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    for page in pages() {
        let path = in_package(&page);
        let written = fs::read_to_string(&path).unwrap();
        for rest in written.split("](").skip(1).filter(|rest| !rest.starts_with("https://")) {
            let link = rest.split_once(')').unwrap().0;
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{page}: {link}");
            assert!(anchor.is_empty() || anchors(&target).contains(&anchor.to_owned()), "{page}: {link}");
        }
    }
}

/// As paths from this package.
fn pages() -> Vec<String> {
    let mut pages = Vec::new();
    for folder in ["..", "../docs", "../docs/internals"] {
        for entry in fs::read_dir(in_package(folder)).unwrap() {
            pages.push(format!("{folder}/{}", entry.unwrap().file_name().display()));
        }
    }
    pages.retain(|page| page.ends_with(".md"));
    pages
}

fn anchors(page: &std::path::Path) -> Vec<String> {
    let written = fs::read_to_string(page).unwrap();
    let headings = written.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let is_kept = |letter: &char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()).collect()
}
