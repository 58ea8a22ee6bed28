//! A home that is moved or copied, a file that is put back, and an upgrade into another folder.

use std::{
    fs,
    path::Path,
    process::Command,
    time::{Duration, SystemTime},
};

use crate::home::{Home, prompt, text};

/// Its data folder has a name that needs no quotes.
fn plain_home() -> Home {
    let mut home = Home::new();
    home.data = home.path("data");
    home
}

fn copy_of(home: &Home) -> Home {
    let copy = plain_home();
    let status = Command::new("cp").arg("-R").arg(home.path(".")).arg(copy.path("")).status().unwrap();
    assert!(status.success());
    copy
}

fn remove_library(home: &Home) {
    for name in ["library.db", "library.db-wal", "library.db-shm"] {
        recall_config::private::remove(&home.data.join(name)).unwrap();
    }
}

#[test]
fn a_copied_home_is_reported_and_installing_there_leaves_the_original_alone() {
    let mut old = plain_home();
    old.session("s1");
    let mut session = old.session("s2");
    session.file = old.path("work/projects/p/s2.jsonl");
    session.turn("at work", "ok");
    old.variables.push(("CLAUDE_CONFIG_DIR", old.path("work").display().to_string()));
    old.ok(&["install", "--no-service"]);
    let settings = |home: &Home| {
        [".claude", "work"].map(|folder| fs::read_to_string(home.path(folder).join("settings.json")).unwrap())
    };
    let before = settings(&old);

    let new = copy_of(&old);
    assert!(text(&new.run(&["doctor"]).stdout).contains("is for another data folder"));
    new.fails(&["install", "--check"]);

    new.ok(&["install", "--no-service"]);
    new.ok(&["doctor"]);
    for settings in settings(&new) {
        assert!(settings.contains(new.data.to_str().unwrap()));
    }
    assert_eq!(new.files("archive").len(), 1);

    new.ok(&["uninstall"]);
    assert_eq!(settings(&old), before);
}

#[test]
fn neither_a_link_nor_a_source_leads_install_into_another_home() {
    let old = plain_home();
    old.write("dotfiles/codex/config.toml", "");
    std::os::unix::fs::symlink(old.path("dotfiles/codex"), old.path(".codex")).unwrap();
    old.session("s1");
    old.ok(&["install", "--no-service"]);

    let hooks = old.path("dotfiles/codex/hooks.json");
    let portable = fs::read_to_string(&hooks).unwrap().replace(old.data.to_str().unwrap(), "$HOME/data");
    fs::write(&hooks, portable).unwrap();
    let codex_files = || ["hooks.json", "config.toml"].map(|name| fs::read(hooks.with_file_name(name)).unwrap());
    let before = codex_files();

    let new = copy_of(&old);
    let old_disk = Home::new();
    old_disk.session("s2");
    new.write("data/config.toml", format!("[[sources]]\nagent = 'claude'\npath = {:?}", old_disk.path(".claude")));

    for _ in 0..2 {
        let warnings = text(&new.run(&["install", "--no-service"]).stderr);
        assert_eq!(warnings.matches("Left alone").count(), 2);
    }

    new.ok(&["uninstall"]);
    assert!(codex_files() == before);
    assert!(!old_disk.path(".claude/settings.json").exists());
}

#[test]
fn a_hook_written_with_the_home_variable_stays_and_is_the_one_that_is_tried() {
    let home = plain_home();
    home.session("s1");
    home.ok(&["install", "--no-service"]);
    let path = home.path(".claude/settings.json");
    let portable = fs::read_to_string(&path).unwrap().replace(home.data.to_str().unwrap(), "$HOME/data");
    fs::write(&path, &portable).unwrap();

    home.ok(&["install", "--no-service"]);
    home.ok(&["install", "--check"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), portable);

    fs::write(home.data.join("bin/recall-hook"), "#!/bin/sh\necho out of order >&2").unwrap();
    assert!(text(&home.run(&["doctor"]).stdout).contains("did not work: out of order"));
}

#[test]
fn an_upgrade_into_another_folder_is_reported_and_taken_up_once_the_old_one_is_gone() {
    let mut home = plain_home();
    home.session("s1");
    for release in ["second", "first"] {
        fs::create_dir(home.path(release)).unwrap();
        for program in ["recall", "recall-hook"] {
            let status = Command::new("cp").arg(home.programs.join(program)).arg(home.path(release)).status().unwrap();
            assert!(status.success());
        }
        home.write(&format!("{release}/recall-sweep"), release);
    }

    home.programs = home.path("first");
    home.ok(&["install", "--no-service"]);
    home.programs = home.path("second");
    assert!(text(&home.run(&["doctor"]).stdout).contains("another copy of Recall"));

    fs::remove_dir_all(home.path("first")).unwrap();
    home.ok(&["import"]);
    assert_eq!(fs::read_to_string(home.data.join("bin/recall-sweep")).unwrap(), "second");
    home.ok(&["doctor"]);
}

#[test]
fn the_fullest_snapshot_is_recovered_whatever_the_times_say() {
    let home = Home::new();
    home.session("s1").turn("kept", "ok").turn("deleted", "ok");
    home.ok(&["import"]);
    home.ok(&["tag", &home.id_of("kept"), "keeper"]);
    home.ok(&["delete", "--yes", &home.id_of("deleted")]);

    let daily = home.files("backups").into_iter().find(|file| file.to_string_lossy().contains("daily-")).unwrap();
    let from_a_wrong_clock = daily.with_file_name("daily-20990101T000000.000Z.db");
    fs::rename(daily, &from_a_wrong_clock).unwrap();
    let later = SystemTime::now() + Duration::from_secs(60);
    fs::File::options().append(true).open(from_a_wrong_clock).unwrap().set_modified(later).unwrap();

    remove_library(&home);
    home.ok(&["recover"]);

    assert_eq!(home.json(&["show", &home.id_of("kept")])["tags"][0], "keeper");
}

#[test]
fn a_prompt_that_only_the_hook_caught_outlasts_a_library_that_is_put_back() {
    let home = Home::new();
    let session = home.session("s1");
    home.ok(&["backup", "backup"]);
    home.hook(prompt(&session, "caught"));
    home.ok(&["import"]);

    remove_library(&home);
    fs::copy(home.path("backup/library.db"), home.data.join("library.db")).unwrap();
    home.ok(&["import", "--rebuild"]);

    assert_eq!(home.prompts(), ["caught"]);
}

#[test]
fn a_backups_exclusions_come_back_with_it() {
    let mut home = Home::new();
    home.session_in("s1", "client").turn("the merger", "ok");
    home.session_in("s2", "shop").turn("the basket", "ok");
    home.ok(&["exclude", "client"]);
    home.ok(&["backup", "backup"]);

    home.data = home.path("new");
    home.write("new/config.toml", "language = 'en'\n");
    let recovered = home.run(&["recover", "--from", "backup"]);

    assert!(text(&recovered.stderr).contains("The backup excludes ~/client"));
    home.assert_nowhere("the merger");
    assert_eq!(home.prompts(), ["the basket"]);
}

#[test]
fn a_session_returns_from_another_machine_as_it_ended() {
    let mut laptop = Home::new();
    let mut desktop = Home::new();
    let store = laptop.path("store").display().to_string();
    let mut session = laptop.session_in("s1", "shop");
    let own_folder = laptop.path(".claude/projects").join(recall_agents::claude_folder(session.cwd.to_str().unwrap()));
    session.file = own_folder.join("s1.jsonl");
    session.turn("begun", "ok");
    for home in [&mut laptop, &mut desktop] {
        home.variables.push(("RECALL_SYNC_PASSPHRASE", "correct horse battery".to_owned()));
        home.ok(&["sync", "init", &store]);
    }

    let moved = desktop.json(&["restore", "s1", "--cwd", "."]);
    session.file = Path::new(moved["restored"][0].as_str().unwrap()).to_owned();
    session.cwd = "/only/on/the/desktop".into();
    session.turn("went on", "ok");
    desktop.ok(&["sync"]);
    laptop.ok(&["sync"]);

    laptop.ok(&["restore", "s1"]);
    assert_eq!(fs::read(own_folder.join("s1.jsonl")).unwrap(), fs::read(&session.file).unwrap());
}

#[test]
fn the_copy_that_ended_last_is_restored_though_another_is_longer() {
    let home = Home::new();
    let mut session = home.session_in("s1", "shop");
    session.turn("one", "ok");
    let earlier = fs::read(&session.file).unwrap();
    session.turn("two", &"ok ".repeat(1000));
    home.ok(&["import"]);

    fs::write(&session.file, earlier).unwrap();
    session.turn("three", "ok");
    let last = fs::read(&session.file).unwrap();
    home.ok(&["import"]);

    fs::remove_file(&session.file).unwrap();
    home.ok(&["restore", "s1"]);

    assert_eq!(fs::read(&session.file).unwrap(), last);
}

#[test]
fn migrating_again_undoes_no_later_choice() {
    let home = Home::new();
    home.write("agent-memory-kit/corpus.txt", "diary|~/diary/*.md\n");
    home.write("diary/may.md", "# May\nFed the walrus.\n");
    home.ok(&["migrate"]);
    assert!(home.ok(&["docs", "search", "walrus"]).contains("may.md"));

    home.ok(&["docs", "remove", "~/diary/*.md"]);
    home.ok(&["migrate"]);
    assert_eq!(home.json(&["docs", "search", "walrus"]), serde_json::json!([]));
}
