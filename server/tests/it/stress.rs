//! Processes that are killed, and processes that all run at once.

use std::{
    collections::HashSet,
    fs,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    home::{Home, eventually, noise, prompt, text, write},
    kill::{Ending, Glance, Killer},
};

/// CI runs a little of each. `docs/internals/reliability.md` has the long runs.
pub fn amount(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |amount| amount.parse().unwrap())
}

/// A kill can come too late, so rounds go on until each kind of process has been caught midway.
pub const MOST_EXTRA_ROUNDS: u64 = 100;

#[derive(Default)]
struct Killers {
    /// It creates and migrates the databases.
    first_start: Killer,
    sweep: Killer,
    hook: Killer,
    /// It takes a snapshot first.
    delete: Killer,
}

impl Killers {
    fn kills_midway(&self) -> [u64; 4] {
        [&self.first_start, &self.sweep, &self.hook, &self.delete].map(|killer| killer.kills_midway)
    }
}

#[test]
fn kill_at_any_moment_loses_nothing() {
    let rounds = amount("RECALL_KILL_ROUNDS", 12);
    let mut killers = Killers::default();
    for round in 0..rounds + MOST_EXTRA_ROUNDS {
        kill_each_kind_once(&mut killers);
        if round >= rounds && !killers.kills_midway().contains(&0) {
            println!("killed midway: {:?}", killers.kills_midway());
            return;
        }
    }
    panic!("one kind was never killed midway: {:?}", killers.kills_midway());
}

fn kill_each_kind_once(killers: &mut Killers) {
    let home = Home::new();
    let mut large = home.session("large");
    let mut small = home.session("small");
    let start = |program, arguments: &[&str]| home.command(program, arguments).spawn().unwrap();

    killers.first_start.run(&home, || start("recall", &["stats"]));

    large.prompt("large").tool("Bash", json!({}), &noise(1_200_000));
    small.turn("small", "ok");
    home.ok(&["import-file", small.file.to_str().unwrap()]);
    fs::write(&small.file, "").unwrap();
    small.turn("rewritten", "ok");
    killers.sweep.run(&home, || start("recall-sweep", &[]));

    let event = prompt(&home.session("hooked"), "hooked").to_string();
    let hook = killers.hook.run(&home, || home.start_hook(event.as_bytes()));
    killers.delete.run(&home, || start("recall", &["delete", "small", "-y", "--no-sweep"]));

    home.ok(&["undelete", "small"]);
    let mut prompts = home.prompts();
    prompts.sort();
    // A hook that was killed before it saved has promised nothing.
    if hook == Ending::KilledMidway && prompts.len() == 3 {
        prompts.insert(0, "hooked".to_owned());
    }
    assert_eq!(prompts, ["hooked", "large", "rewritten", "small"]);
    home.assert_archived(&[&large, &small]);
    assert_snapshots_are_sound(&home);
}

fn assert_snapshots_are_sound(home: &Home) {
    for file in home.files("backups") {
        if file.extension() == Some("db".as_ref()) {
            let restored = Home::new();
            write(&restored.data.join("library.db"), fs::read(file).unwrap());
            restored.ok(&["verify"]);
        }
    }
}

#[test]
fn transcripts_that_change_during_sweeps_end_up_whole() {
    let home = Home::new();
    let mut growing = home.session("growing");
    let mut fickle = home.session("fickle");
    fickle.turn("first", "aaa").tool("Bash", json!({}), &noise(2_000_000));
    home.ok(&["import"]);
    let whole = fs::read_to_string(&fickle.file).unwrap();
    let elsewhere = home.path(".claude/projects/fickle.jsonl");

    let is_done = AtomicBool::new(false);
    let mut grown = 0;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let sweeps: Vec<_> = (0..6).map(|_| home.run(&["import"])).collect();
            is_done.store(true, Ordering::Relaxed);
            for sweep in sweeps {
                assert!(sweep.status.success(), "{}", text(&sweep.stderr));
            }
        });

        while !is_done.load(Ordering::Relaxed) {
            growing.turn(&format!("turn {grown}"), "ok");
            match grown % 5 {
                0 => fs::write(&fickle.file, &whole[..1_500_000]).unwrap(),
                1 | 4 => fs::write(&fickle.file, &whole).unwrap(),
                2 => fs::write(&fickle.file, whole.replace("aaa", "bbb")).unwrap(),
                _ => {
                    fs::rename(&fickle.file, &elsewhere).unwrap();
                    fs::remove_file(&elsewhere).unwrap();
                }
            }
            grown += 1;

            // The next change comes once a sweep has moved on.
            let before = Glance::at(&home);
            eventually(|| is_done.load(Ordering::Relaxed) || Glance::at(&home) != before);
        }
    });
    fs::write(&fickle.file, whole).unwrap();

    assert_eq!(home.prompts().len(), grown + 1);
    home.assert_archived(&[&growing]);
    let session = home.json(&["show", "fickle"]);
    let first_turn = home.json(&["show", session["turns"][0]["id"].as_str().unwrap()]);
    assert_eq!(first_turn["segments"].as_array().unwrap().len(), 3);
}

/// Does `step` at least once, and again until `end`.
fn repeat_until(end: Instant, mut step: impl FnMut()) {
    step();
    while Instant::now() < end {
        step();
    }
}

fn run_without_failure(home: &Home, program: &str, arguments: &[&str]) {
    let output = home.command(program, arguments).output().unwrap();
    let stderr = text(&output.stderr);
    assert!(output.status.success(), "{program} {arguments:?}: {stderr}");
    assert!(!stderr.contains("failed"), "{program} {arguments:?}: {stderr}");
}

/// Plays an agent that calls the hook and then writes the turn. Returns its prompts.
fn type_until(end: Instant, home: &Home, agent: usize) -> Vec<String> {
    let mut session = home.session(&format!("s{agent}"));
    let mut typed = Vec::new();
    repeat_until(end, || {
        let text = format!("walrus {agent} {}", typed.len());
        home.hook(prompt(&session, &text));
        session.at = recall_config::dates::now();
        session.turn(&text, "ok");
        typed.push(text);
    });
    typed
}

#[test]
fn sixteen_hooks_a_sweeper_the_server_and_searches_never_meet_a_lock() {
    let home = Home::new();
    let server = home.serve();
    let end = Instant::now() + Duration::from_secs(amount("RECALL_STRESS_SECONDS", 5));

    let typed: HashSet<String> = std::thread::scope(|scope| {
        let home = &home;
        let server = &server;
        scope.spawn(move || repeat_until(end, || run_without_failure(home, "recall-sweep", &[])));
        scope.spawn(move || repeat_until(end, || run_without_failure(home, "recall", &["search", "walrus"])));
        scope.spawn(move || {
            repeat_until(end, || {
                server.json("/api/v1/search?q=walrus");
            })
        });

        let agents: Vec<_> = (0..16).map(|agent| scope.spawn(move || type_until(end, home, agent))).collect();
        agents.into_iter().flat_map(|agent| agent.join().unwrap()).collect()
    });

    let listed = home.prompts();
    assert_eq!(listed.len(), typed.len());
    assert_eq!(listed.into_iter().collect::<HashSet<_>>(), typed);
    assert_eq!(home.json(&["stats"])["hook_prompts_joined"], typed.len());
    home.ok(&["verify"]);
    println!("{} prompts", typed.len());
}
