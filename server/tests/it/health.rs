//! Each problem is caused, seen by `doctor`, cured as its fix says, and seen to be gone.

use std::{
    fs,
    time::{Duration, SystemTime},
};

use recall_config::dates;
use recall_model::{DAY, HOUR};
use serde_json::{Value, json};

use crate::{
    home::{Home, event, inside_namespace, mount, prompt, write},
    services::with_systemd,
};

/// `doctor` finds exactly these problems, and has a message and a fix in words for each.
#[track_caller]
fn expect(home: &Home, codes: &[&str]) {
    let output = home.run(&["doctor", "--json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let problems = report["problems"].as_array().unwrap();

    let found: Vec<_> = problems.iter().map(|problem| problem["code"].as_str().unwrap()).collect();
    assert_eq!(found, codes);
    let exit_code = if codes.is_empty() { 0 } else { 1 };
    assert_eq!(output.status.code(), Some(exit_code));

    for problem in problems {
        for field in ["message", "fix"] {
            let words = problem[field].as_str().unwrap();
            assert!(words.contains(' '), "{words}");
            assert!(!words.contains("%{"), "{words}");
        }
    }
}

/// Returns whether the sweeper succeeded.
fn sweep(home: &Home) -> bool {
    home.command("recall-sweep", &[]).output().unwrap().status.success()
}

/// Makes the last sweeps a week old, with prompts typed in `hours` different hours since.
fn a_week_passes(home: &Home, hours: i64) {
    let then = dates::now() - 7 * DAY;
    let active_hours: Vec<_> = (1..=hours).map(|hour| then / HOUR + hour).collect();

    write(&home.data.join("state/sweeper.json"), json!({ "started_at": then, "is_running": false }).to_string());
    write(&home.data.join("state/findings.json"), json!({ "swept_at": then, "problems": [] }).to_string());
    write(&home.data.join("state/activity.json"), json!({ "hours": active_hours }).to_string());
}

#[test]
fn a_sweeper_that_stopped_but_not_a_laptop_that_slept() {
    let home = with_systemd();
    home.ok(&["install"]);

    a_week_passes(&home, 0);
    assert_eq!(home.hook(prompt(&home.session("s2"), "back from holiday")), "");
    expect(&home, &[]);

    a_week_passes(&home, 3);
    home.hook(prompt(&home.session("s2"), "a fourth hour of work"));
    expect(&home, &["sweeper_stopped"]);

    home.ok(&["install"]);
    expect(&home, &[]);
}

#[test]
fn stale_indexing() {
    let home = Home::new();
    a_week_passes(&home, 12);
    expect(&home, &["index_stale"]);

    home.ok(&["import"]);
    expect(&home, &[]);
}

#[test]
fn a_sweeper_that_fails_on_a_newer_library_and_still_archives() {
    let home = Home::new();
    home.ok(&["import"]);

    home.with_library("PRAGMA user_version = 99", || ());
    home.session("s1").prompt("kept");
    assert!(!sweep(&home));
    assert_eq!(home.files("archive").len(), 1);
    expect(&home, &["library_newer", "sweeper_failing"]);

    home.with_library("PRAGMA user_version = 2", || ());
    assert!(sweep(&home));
    expect(&home, &[]);
}

#[test]
fn a_damaged_library_or_a_store_that_cannot_open() {
    let home = Home::new();
    write(&home.data.join("library.db"), [b'x'; 5000]);
    expect(&home, &["library_damaged"]);

    home.ok(&["recover"]);
    write(&home.data.join("index"), "in the way");
    expect(&home, &["store_failing"]);

    fs::remove_file(home.data.join("index")).unwrap();
    expect(&home, &[]);
}

#[test]
fn a_spool_that_backs_up_or_cannot_be_read() {
    let home = Home::new();
    let mut session = home.session("s1");
    for _ in 0..25 {
        home.hook(prompt(&session, "waiting"));
    }
    expect(&home, &["spool_backlog"]);

    session.at = dates::now();
    for _ in 0..25 {
        session.prompt("waiting");
    }
    write(&home.data.join("spool/1-torn.json"), "{");
    home.ok(&["import"]);
    expect(&home, &["spool_unreadable"]);

    fs::remove_file(home.data.join("spool/1-torn.unreadable")).unwrap();
    expect(&home, &[]);
}

#[test]
fn prompts_that_are_never_joined() {
    let home = Home::new();
    let mut session = home.session("s1");
    for number in 0..10 {
        home.hook(prompt(&session, &format!("step {number}")));
    }
    home.ok(&["import"]);
    expect(&home, &["prompts_unjoined"]);

    session.at = dates::now();
    for number in 0..10 {
        session.turn(&format!("step {number}"), "ok");
    }
    home.ok(&["import"]);
    expect(&home, &[]);
    assert_eq!(home.json(&["doctor"])["history"]["hook_prompts_joined"], 10);
}

#[test]
fn a_jump_in_unknown_lines() {
    let home = Home::new();
    let mut odd = home.session("odd");
    odd.at -= HOUR;
    for _ in 0..30 {
        odd.write("novel", json!("x"), json!({}));
    }
    home.ok(&["import"]);
    expect(&home, &["unknown_lines"]);

    for number in 0..5 {
        home.session(&format!("s{number}")).turn("fine", "ok");
    }
    home.ok(&["import"]);
    expect(&home, &[]);
}

#[test]
fn a_file_that_cannot_be_read_or_settings_that_cannot() {
    let home = Home::new();
    let unreadable = home.write(".codex/sessions/a.jsonl.zst", "not zstd");
    let config = home.data.join("config.toml");
    write(&config, "port = 'high'");
    assert!(sweep(&home));
    expect(&home, &["bad_config", "unreadable_files"]);

    fs::remove_file(unreadable).unwrap();
    fs::remove_file(config).unwrap();
    home.ok(&["import"]);
    expect(&home, &[]);
}

#[test]
fn hooks_that_are_gone_or_switched_off() {
    let home = Home::new();
    let settings = home.write(".claude/settings.json", "{}");
    home.ok(&["install"]);

    write(&settings, r#"{"disableAllHooks": true}"#);
    expect(&home, &["hook_missing"]);

    home.ok(&["install"]);
    expect(&home, &["hooks_disabled"]);

    write(&settings, fs::read_to_string(&settings).unwrap().replace("true", "false"));
    expect(&home, &[]);
}

#[test]
fn copies_that_an_upgrade_left_behind() {
    let mut home = Home::new();
    home.session("s1");
    fs::create_dir(home.path("programs")).unwrap();
    // Through `cp`, since a file that this process had open for writing could not be run.
    let originals = ["recall", "recall-hook", "recall-sweep"].map(|program| home.programs.join(program));
    assert!(home.command("/bin/cp", &[]).args(originals).arg("programs").status().unwrap().success());
    home.programs = home.path("programs");
    home.ok(&["install"]);

    home.write("programs/recall-sweep", "the next version");
    expect(&home, &["stale_copy"]);

    home.ok(&["import"]);
    expect(&home, &[]);
    assert_eq!(fs::read_to_string(home.data.join("bin/recall-sweep")).unwrap(), "the next version");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has namespaces")]
fn a_disk_that_is_nearly_full() {
    if !inside_namespace("-rm") {
        return;
    }

    let home = Home::new();
    mount("size=50m", &home.data);
    expect(&home, &["disk_low"]);

    mount("remount,size=500m", &home.data);
    expect(&home, &[]);
}

#[test]
fn the_hook_warns_the_person_hourly_in_their_language() {
    let mut home = Home::new();
    let start = event("SessionStart", &home.session("s1"));
    write(&home.data.join("spool/1.unreadable"), "");

    let warning: Value = serde_json::from_str(&home.hook(start.clone())).unwrap();
    assert_eq!(warning.as_object().unwrap().len(), 1);
    assert!(warning["systemMessage"].as_str().unwrap().starts_with("Recall: Saved prompts"));
    assert_eq!(home.hook(start.clone()), "");

    let over_an_hour_ago = SystemTime::now() - Duration::from_secs(3601);
    fs::File::open(home.data.join("state/warned")).unwrap().set_modified(over_an_hour_ago).unwrap();
    home.variables.push(("LANG", "ko_KR.UTF-8".into()));
    assert!(home.hook(start).contains("읽을 수 없습니다"));
}

#[test]
fn a_prompt_with_nowhere_to_go_is_reported_once() {
    let home = Home::new();
    write(&home.data, "not a folder");
    let typed = prompt(&home.session("s1"), "lost?");

    assert!(home.hook(typed.clone()).contains("could not be saved"));
    assert_eq!(home.hook(typed.clone()), "");

    fs::remove_file(&home.data).unwrap();
    home.hook(typed);
    assert_eq!(home.prompts(), ["lost?"]);
}

#[test]
fn every_problem_has_words_in_both_languages() {
    let english = include_str!("../../../crates/setup/locales/en.toml");
    let korean = include_str!("../../../crates/setup/locales/ko.toml");

    assert_eq!(english.lines().count(), korean.lines().count());
    for (english, korean) in english.lines().zip(korean.lines()) {
        let key = english.split(" = ").next();
        assert_eq!(korean.split(" = ").next(), key);
        assert_eq!(korean.matches("%{").count(), english.matches("%{").count(), "the placeholders of {key:?}");
    }
}
