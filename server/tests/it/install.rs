//! Installing and uninstalling change only Recall's own entries in the agents' settings.

use std::{
    fs,
    io::Write,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
    process::Stdio,
};

use serde_json::Value;

use crate::home::{Home, prompt, text, write};

/// Settings that the user wrote, with tabs and unsorted keys that a careless rewrite would lose.
const THEIRS: &str = "{
\t\"zebra\": 1.5,
\t\"hooks\": {
\t\t\"Stop\": [],
\t\t\"UserPromptSubmit\": [
\t\t\t{
\t\t\t\t\"hooks\": [
\t\t\t\t\t{
\t\t\t\t\t\t\"command\": \"true\"
\t\t\t\t\t}
\t\t\t\t]
\t\t\t}
\t\t]
\t},
\t\"apple\": \"é\"
}
";

/// Runs the line that `install` added to the settings as an agent would: through a shell, with no `RECALL_HOME`.
fn run_installed_hook(home: &Home, settings: &Path, typed: &str) {
    let settings: Value = serde_json::from_slice(&fs::read(settings).unwrap()).unwrap();
    let line = settings["hooks"]["UserPromptSubmit"][1]["hooks"][0]["command"].as_str().unwrap();

    let mut shell = home.command("/bin/sh", &["-c", line]);
    let mut hook = shell.env_remove("RECALL_HOME").stdout(Stdio::null()).spawn().unwrap();
    write!(hook.stdin.take().unwrap(), "{}", prompt(&home.session("s1"), typed)).unwrap();
    hook.wait().unwrap();
}

#[test]
fn only_recalls_own_entries_come_and_go() {
    let home = Home::new();
    let real = home.write("dotfiles/settings.json", THEIRS);
    let link = home.path(".claude/settings.json");
    for folder in [".claude", ".codex", ".pi/agent"] {
        fs::create_dir_all(home.path(folder)).unwrap();
    }
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    let made = [".codex/hooks.json", ".pi/agent/extensions/recall.ts"].map(|file| home.path(file));

    home.ok(&["install", "--dry-run"]);
    assert_eq!(fs::read_to_string(&real).unwrap(), THEIRS);
    assert!(!home.data.exists());
    assert!(!made[0].exists());

    let advice = home.ok(&["install"]);
    for needed in
        ["Restart any open Claude Code", "trust Recall's hooks", "cleanupPeriodDays", "17 * * * * ", "100\\% more"]
    {
        assert!(advice.contains(needed), "{needed} is not in {advice}");
    }
    assert!(link.is_symlink());
    assert!(made.iter().all(|file| file.exists()));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_to_string(&home.files("backups/settings")[0]).unwrap(), THEIRS);

    run_installed_hook(&home, &real, "caught");

    assert!(!text(&home.run(&["install"]).stderr).contains("Done:"));
    home.ok(&["install", "--check"]);

    home.ok(&["uninstall"]);
    assert_eq!(fs::read_to_string(&link).unwrap(), THEIRS);
    assert!(!made.iter().any(|file| file.exists()));
    assert!(!home.data.join("bin").exists());
    assert_eq!(home.prompts(), ["caught"]);
    assert!(home.fails(&["install", "--check"]).contains("not installed"));
}

#[test]
fn one_file_that_is_not_understood_stops_every_change() {
    for (file, content) in [
        (".codex/hooks.json", "{\"hooks\": {"),
        (".codex/hooks.json", "{\"hooks\": []}"),
        (".pi/agent/extensions/recall.ts", "// mine"),
    ] {
        let home = Home::new();
        let sound = home.write(".claude/settings.json", THEIRS);
        let odd = home.write(file, content);

        assert!(home.fails(&["install"]).contains(file));
        assert_eq!(fs::read_to_string(sound).unwrap(), THEIRS);
        assert_eq!(fs::read_to_string(odd).unwrap(), content);
    }

    assert!(Home::new().fails(&["install"]).contains("no agent was found"));
}

#[test]
fn the_sweeper_knows_folders_that_only_a_variable_named() {
    let mut home = Home::new();
    let mut session = home.session("s1");
    session.file = home.path("work/projects/p/s1.jsonl");
    session.prompt("at work");
    home.variables.push(("CLAUDE_CONFIG_DIR", home.path("work").display().to_string()));
    home.ok(&["install", "--no-service"]);

    home.variables.clear();
    assert!(home.command("recall-sweep", &[]).status().unwrap().success());

    home.assert_archived(&[&session]);
}

#[test]
fn a_hook_that_cannot_run_fails_the_check() {
    let home = Home::new();
    home.session("s1");
    home.ok(&["install", "--no-service"]);

    fs::set_permissions(home.data.join("bin/recall-hook"), fs::Permissions::from_mode(0o600)).unwrap();

    assert!(home.fails(&["install", "--check"]).contains("did not work"));
}

#[test]
fn the_sweepers_log_is_bounded() {
    let home = Home::new();
    let log = home.data.join("logs/sweep.log");
    write(&log, vec![b'x'; 256_000]);

    assert!(home.command("recall-sweep", &[]).status().unwrap().success());

    let logged = fs::read_to_string(&log).unwrap();
    assert!(logged.ends_with("Z 0 files changed, 0 bytes archived, 0 turns written\n"));
    assert!(log.metadata().unwrap().len() < 100);
}

#[test]
fn hooks_go_into_toml_when_the_person_keeps_theirs_there() {
    let home = Home::new();
    let theirs = "# mine\r\n[[hooks.Stop]]\r\n\r\n[[hooks.Stop.hooks]]\r\ntype = \"command\"\r\ncommand = \"true\"\r\n";
    let settings = home.write(".codex/config.toml", theirs);

    home.ok(&["install"]);
    let installed = fs::read_to_string(&settings).unwrap();
    assert!(installed.contains("[[hooks.UserPromptSubmit.hooks]]\r\n"), "{installed}");
    assert!(installed.contains("[mcp_servers.recall]"), "{installed}");
    assert!(!home.path(".codex/hooks.json").exists());
    home.ok(&["install", "--check"]);

    home.ok(&["uninstall"]);
    assert_eq!(fs::read_to_string(&settings).unwrap(), theirs);
}
