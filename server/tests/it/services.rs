//! Each service manager is played by a script that records its calls and starts the real program.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use crate::home::{Home, text};

const SWEEP: &str = r#""$RECALL_HOME/bin/recall-sweep""#;

/// A home with one transcript, and a `program` whose way to start the sweep is `start`.
pub fn with_manager(program: &str, start: &str) -> Home {
    let home = Home::new();
    home.session("s1").turn("swept", "ok");
    let script = format!(
        r#"#!/bin/sh
echo "$*" >>"$HOME/calls"
case "$*" in
  bootstrap* | *enable\ --now* | /Create*) echo yes >"$HOME/registered" ;;
  bootout* | *disable* | /Delete*) : >"$HOME/registered" ;;
  print* | *is-enabled* | /Query*) test -s "$HOME/registered" || exit 1 ;;
  *start*sweep* | /Run*sweep*) {start} ;;
  *start*serve*) "$RECALL_HOME/bin/recall" serve --no-open --port 0 >/dev/null 2>&1 & echo $! >"$HOME/pid" ;;
esac
exit 0
"#
    );
    let stand_in = home.write(&format!("stand-ins/{program}"), script);
    fs::set_permissions(stand_in, fs::Permissions::from_mode(0o755)).unwrap();
    home
}

pub fn with_systemd() -> Home {
    with_manager("systemctl", SWEEP)
}

/// Installs twice and uninstalls, looking at the files in between. Returns the calls that change anything.
fn journey(home: &Home, inspect: impl FnOnce()) -> Vec<String> {
    home.ok(&["install"]);
    assert_eq!(home.json(&["prompts", "--no-sweep"])[0]["prompt"], "swept");
    inspect();

    home.ok(&["install"]);
    home.ok(&["uninstall"]);
    changing_calls(home)
}

/// The recorded calls that are not questions, without the paths and digits that differ from run to run.
fn changing_calls(home: &Home) -> Vec<String> {
    const QUESTIONS: [&str; 6] = ["version", "print", "show-env", "is-enabled", "/?", "/Query"];

    let calls = fs::read_to_string(home.path("calls"))
        .unwrap()
        .replace(home.data.to_str().unwrap(), "DATA")
        .replace(home.path("").to_str().unwrap(), "~/");
    calls
        .lines()
        .filter(|call| !QUESTIONS.iter().any(|word| call.contains(word)))
        .map(|call| call.replace(|c: char| c.is_ascii_digit(), ""))
        .collect()
}

#[test]
fn launchd_gets_a_plist_that_parses() {
    let home = with_manager("launchctl", SWEEP);
    let path = home.path("Library/LaunchAgents/local.recall-sweep.plist");

    let calls = journey(&home, || {
        let job = plist::Value::from_file(&path).unwrap().into_dictionary().unwrap();
        let arguments: Vec<_> =
            job["ProgramArguments"].as_array().unwrap().iter().map(|word| word.as_string().unwrap()).collect();
        let sweeper = home.data.join("bin/recall-sweep");
        assert_eq!(arguments, [sweeper.to_str().unwrap(), "--recall-home", home.data.to_str().unwrap()]);
        assert_eq!(job["RunAtLoad"].as_boolean(), Some(true));
        assert_eq!(job["LowPriorityIO"].as_boolean(), Some(true));
    });

    let target = |verb: &str| format!("{verb} gui//local.recall-sweep");
    let bootstrap = "bootstrap gui/ ~/Library/LaunchAgents/local.recall-sweep.plist".to_owned();
    assert_eq!(
        calls,
        [target("bootout"), target("enable"), bootstrap, target("kickstart"), target("kickstart"), target("bootout")]
    );
    assert!(!path.exists());
}

#[test]
fn systemd_gets_a_timer() {
    let home = with_systemd();

    let calls = journey(&home, || {
        let unit = fs::read_to_string(home.path(".config/systemd/user/recall-sweep.service")).unwrap();
        assert!(unit.contains("/Sam's $$data & 100%% more/bin/recall-sweep\" \"--recall-home\""), "{unit}");
    });

    let remove = [
        "disable --now recall-sweep.timer",
        "stop recall-sweep.service",
        "clean --what=state recall-sweep.timer",
        "daemon-reload",
    ];
    let start = "start --no-block recall-sweep.service";
    let expected = [&remove[..], &["enable --now recall-sweep.timer", start, start], &remove].concat();
    assert_eq!(calls, expected.iter().map(|call| format!("--user {call}")).collect::<Vec<_>>());
}

#[test]
fn the_app_is_started_too_and_all_units_pass_systemds_own_check() {
    let home = with_systemd();
    home.ok(&["install", "--serve"]);
    let pid = fs::read_to_string(home.path("pid")).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill {pid}")]).status().unwrap().success());

    let units = ["recall-sweep.service", "recall-sweep.timer", "recall-serve.service"]
        .map(|unit| home.path(".config/systemd/user").join(unit));
    for unit in &units {
        assert!(unit.exists(), "{unit:?}");
    }

    // Not every system has this program.
    if let Ok(checked) = Command::new("systemd-analyze").arg("verify").args(units).env("HOME", home.path("")).output() {
        let complaints = text(&checked.stderr);
        assert!(checked.status.success(), "{complaints}");
        assert!(!complaints.contains("recall"), "{complaints}");
    }
}

#[test]
fn task_scheduler_gets_a_task_with_both_triggers() {
    let home = with_manager("schtasks", SWEEP);

    let calls = journey(&home, || {
        let bytes = fs::read(home.data.join("state/recall-sweep.xml")).unwrap();
        let (pairs, _) = bytes.as_chunks::<2>();
        let code_units: Vec<_> = pairs.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
        let task = String::from_utf16(&code_units).unwrap();
        let parts = [
            "\u{feff}<?xml",
            "<LogonTrigger>",
            "<Interval>PT1H<",
            "$data &amp; 100% more/bin/recall-sweep\"</Command>",
        ];
        for part in parts {
            assert!(task.contains(part), "{part}");
        }
    });

    let end = "/End /TN recall-sweep";
    let delete = "/Delete /TN recall-sweep /F";
    let create = "/Create /TN recall-sweep /XML DATA/state/recall-sweep.xml /F";
    let run = "/Run /TN recall-sweep";
    assert_eq!(calls, [end, delete, create, run, run, end, delete]);
}

#[test]
fn a_job_that_is_registered_but_never_runs_or_fails_fails_the_install() {
    let home = with_manager("launchctl", ":");
    assert!(home.fails(&["install"]).contains("registered, but did not start"));

    let home = with_manager("launchctl", &format!(r#": >"$RECALL_HOME/archive"; {SWEEP}"#));
    assert!(home.fails(&["install"]).contains("registered, but failed"));
}
