//! Processes that are killed, and processes that all run at once.

use std::{
    collections::HashSet,
    fs,
    process::Child,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use serde_json::json;

use crate::home::{Home, noise, prompt, text};

/// CI runs a little of each. `docs/reliability.md` has the long runs.
pub fn amount(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |amount| amount.parse().unwrap())
}

/// Kills at a seeded moment within `usual`. Returns whether the process had already succeeded.
pub fn kill_within(mut child: Child, usual: Duration, seed: u64) -> bool {
    std::thread::sleep(usual * u32::from(blake3::hash(&seed.to_le_bytes()).as_bytes()[0]) / 255);
    child.kill().unwrap();
    child.wait().unwrap().success()
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// A round kills each of these once: a first start, which migrates; a sweep; a hook; a snapshot.
#[test]
fn kill_at_any_moment_loses_nothing() {
    let output = noise(1_200_000);
    let mut usual = [Duration::ZERO; 4];
    let mut killed = 0;
    for round in 0..=amount("RECALL_KILL_ROUNDS", 12) {
        let home = Home::new();
        let [mut large, mut small] = ["large", "small"].map(|id| home.session(id));
        let mut finished = [false; 4];
        // The first round only learns how long each takes here.
        let mut run = |kind: usize, mut child: Child| match round {
            0 => usual[kind] = timed(|| finished[kind] = child.wait().unwrap().success()),
            _ => finished[kind] = kill_within(child, usual[kind], 4 * round + kind as u64),
        };
        run(0, home.command("recall", &["stats"]).spawn().unwrap());
        large.prompt("large").tool("Bash", json!({}), &output);
        small.turn("small", "ok");
        home.ok(&["import-file", small.file.to_str().unwrap()]);
        fs::write(&small.file, "").unwrap();
        small.turn("rewritten", "ok");
        run(1, home.command("recall-sweep", &[]).spawn().unwrap());
        run(2, home.start_hook(prompt(&home.session("hooked"), "hooked").to_string().as_bytes()));
        run(3, home.command("recall", &["delete", "small", "-y", "--no-sweep"]).spawn().unwrap());

        home.ok(&["undelete", "small"]);
        let mut prompts = home.prompts();
        prompts.sort();
        // A hook that was killed before it saved has promised nothing.
        if !finished[2] && prompts.len() == 3 {
            prompts.insert(0, "hooked".to_owned());
        }
        assert_eq!(prompts, ["hooked", "large", "rewritten", "small"], "round {round}");
        home.assert_archived(&[&large, &small]);
        for snapshot in home.files("backups").iter().filter(|file| file.extension() == Some("db".as_ref())) {
            let restored = Home::new();
            crate::home::write(&restored.data.join("library.db"), fs::read(snapshot).unwrap());
            restored.ok(&["verify"]);
        }
        killed += finished.iter().filter(|finished| !**finished).count();
    }
    println!("{killed} processes were killed before they finished");
    assert!(killed > 0);
}

#[test]
fn transcripts_that_change_during_sweeps_end_up_whole() {
    let (home, is_done) = (Home::new(), AtomicBool::new(false));
    let [mut growing, mut fickle] = ["growing", "fickle"].map(|id| home.session(id));
    fickle.turn("first", "aaa").tool("Bash", json!({}), &noise(2_000_000));
    home.ok(&["import"]);
    let (whole, elsewhere, mut grown) =
        (fs::read_to_string(&fickle.file).unwrap(), home.path(".claude/projects/fickle.jsonl"), 0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let sweeps: Vec<_> = (0..6).map(|_| home.run(&["import"])).collect();
            is_done.store(true, Ordering::Relaxed);
            sweeps.iter().for_each(|sweep| assert!(sweep.status.success(), "{}", text(&sweep.stderr)));
        });
        while !is_done.load(Ordering::Relaxed) {
            growing.turn(&format!("turn {grown}"), "ok");
            match grown % 5 {
                0 => fs::write(&fickle.file, &whole[..1_500_000]).unwrap(),
                1 | 4 => fs::write(&fickle.file, &whole).unwrap(),
                2 => fs::write(&fickle.file, whole.replace("aaa", "bbb")).unwrap(),
                _ => fs::rename(&fickle.file, &elsewhere).and_then(|()| fs::remove_file(&elsewhere)).unwrap(),
            }
            grown += 1;
            std::thread::sleep(Duration::from_millis(15));
        }
    });
    fs::write(&fickle.file, whole).unwrap();
    assert_eq!(home.prompts().len(), grown + 1);
    home.assert_archived(&[&growing]);
    assert_eq!(
        home.json(&["show", home.json(&["show", "fickle"])["turns"][0]["id"].as_str().unwrap()])["segments"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn sixteen_hooks_a_sweeper_the_server_and_searches_never_meet_a_lock() {
    let home = Home::new();
    let (server, end) = (home.serve(), Instant::now() + Duration::from_secs(amount("RECALL_STRESS_SECONDS", 5)));
    let until_the_end = || (0..).take_while(move |round| *round == 0 || Instant::now() < end);
    let quietly = |program: &str, arguments: &[&str]| {
        let output = home.command(program, arguments).output().unwrap();
        assert!(
            output.status.success() && !text(&output.stderr).contains("failed"),
            "{program} {arguments:?}: {}",
            text(&output.stderr)
        );
    };
    let typed: HashSet<String> = std::thread::scope(|scope| {
        scope.spawn(|| until_the_end().for_each(|_| quietly("recall-sweep", &[])));
        scope.spawn(|| until_the_end().for_each(|_| quietly("recall", &["search", "walrus"])));
        scope.spawn(|| until_the_end().for_each(|_| drop(server.json("/api/v1/search?q=walrus"))));
        let home = &home;
        let agent = move |number| {
            let mut session = home.session(&format!("s{number}"));
            let type_one = |round| {
                let text = format!("walrus {number} {round}");
                home.hook(prompt(&session, &text));
                session.at = recall_config::dates::now();
                session.turn(&text, "ok");
                text
            };
            until_the_end().map(type_one).collect::<Vec<_>>()
        };
        let agents: Vec<_> = (0..16).map(|number| scope.spawn(move || agent(number))).collect();
        agents.into_iter().flat_map(|agent| agent.join().unwrap()).collect()
    });
    let listed = home.prompts();
    assert_eq!((listed.len(), listed.into_iter().collect::<HashSet<_>>()), (typed.len(), typed.clone()));
    assert_eq!(home.json(&["stats"])["hook_prompts_joined"], typed.len());
    home.ok(&["verify"]);
    println!("{} prompts", typed.len());
}
