//! Over generated histories: what must go is in no byte that Recall keeps or hands out, and every other turn is unchanged.

use std::{collections::BTreeMap, fs};

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use recall_config::{DataFolder, Locations};
use recall_model::TurnId;
use recall_store::{Store, library::Fact};
use serde_json::Value;

use crate::{
    generated::{BARRED, History, plans},
    home::{Home, text, write},
    stress::amount,
};

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: amount("RECALL_TEST_HISTORIES", 4) as u32,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

/// For each of two sweeps, where each file ends. A file may be shorter the second time, which leaves an earlier generation.
fn cuts() -> impl Strategy<Value = Vec<Vec<Index>>> {
    prop::collection::vec(prop::collection::vec(any::<Index>(), 60), 2)
}

fn import_in_pieces(home: &Home, history: &History, cuts: &[Vec<Index>]) {
    for (path, content) in &history.whole_files {
        home.write(path, content);
    }
    for sweep in cuts {
        for (number, (path, content)) in history.files.iter().enumerate() {
            let cut = &sweep[number % sweep.len()];
            let end = cut.index(content.len() + 1);
            home.write(path, &content[..end]);
        }
        home.ok(&["import"]);
    }

    for (path, content) in &history.files {
        home.write(path, content);
    }
    home.ok(&["import"]);
}

/// What must stay the same about a turn.
#[derive(Clone, Debug, PartialEq)]
struct Turn {
    id: String,
    session_id: Value,
    timestamp: Value,
    cwd: Value,
    files: Value,
    segments: Vec<Value>,
}

impl Turn {
    fn from_export(turn: &Value) -> Self {
        let mut segments = turn["segments"].as_array().unwrap().clone();
        // A summary may go, since it retells other turns.
        segments.retain(|segment| segment["name"] != "compaction");

        Self {
            id: turn["id"].as_str().unwrap().to_owned(),
            session_id: turn["session_id"].clone(),
            timestamp: turn["timestamp"].clone(),
            cwd: turn["cwd"].clone(),
            files: turn["files"].clone(),
            segments,
        }
    }
}

/// Every turn, by its prompt.
fn turns(home: &Home) -> BTreeMap<String, Turn> {
    let mut turns = BTreeMap::new();
    for session in home.json(&["export", "--all"]).as_array().unwrap() {
        for turn in session["turns"].as_array().unwrap() {
            let prompt = turn["prompt"].as_str().unwrap().to_owned();
            let twin = turns.insert(prompt, Turn::from_export(turn));
            assert!(twin.is_none(), "{turn} is also {twin:?}");
        }
    }
    turns
}

fn kept(mut turns: BTreeMap<String, Turn>) -> BTreeMap<String, Turn> {
    turns.retain(|prompt, _| !prompt.contains(BARRED));
    turns
}

/// What commands print, and what a second machine gets.
fn assert_not_handed_out(home: &mut Home) {
    let shop = home.path("shop").display().to_string();
    let commands: [&[&str]; 6] = [
        &["export", "--all", "--raw", "-f", "html"],
        &["export", "--all", "--raw", "-f", "json"],
        &["list", "--json", "-n", "0"],
        &["search", "--regex", "[a-z]+x[0-9]+x", "--json", "-n", "0"],
        &["context", "--cwd", &shop],
        &["repeats"],
    ];
    for command in commands {
        assert!(!home.ok(command).contains(BARRED), "{command:?}");
    }

    let mut other = Home::new();
    let store = home.path("store").display().to_string();
    for member in [&mut *home, &mut other] {
        member.variables.push(("RECALL_SYNC_PASSPHRASE", "correct horse battery staple".to_owned()));
        member.ok(&["sync", "init", &store]);
    }

    other.assert_nowhere(BARRED);
    let received: Vec<_> = turns(&other).into_keys().collect();
    let sent: Vec<_> = turns(home).into_keys().collect();
    assert_eq!(received, sent);
}

fn edit_prompt(home: &Home, turn: &Turn, text: &str) {
    let locations = Locations { data: DataFolder::new(&home.data), ..Locations::under(&home.path("")) };
    let id = TurnId::stored(turn.id.as_str());
    let edit = async { Store::open(locations).await?.edit(&id, Fact::PROMPT, Some(text)).await };

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(edit).unwrap();
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_of_an_excluded_project_is_kept_or_handed_out(plans in plans(), cuts in cuts()) {
        let mut home = Home::new();
        let history = History::new(&plans, &home.path(""), true);
        let settings = "exclude = ['~/client']";
        write(&home.data.join("config.toml"), settings);

        import_in_pieces(&home, &history, &cuts);
        home.assert_nowhere(BARRED);
        let never_kept = turns(&home);
        prop_assert_eq!(never_kept.len(), history.kept_prompts.len());

        // The same history again, excluded only after it was imported.
        home.data = home.path("later");
        let everything = turns(&home);
        prop_assert_eq!(&kept(everything), &never_kept);

        write(&home.data.join("config.toml"), settings);
        prop_assert_eq!(&turns(&home), &never_kept);
        assert_not_handed_out(&mut home);

        home.ok(&["forget", "--excluded", "-y"]);
        home.ok(&["import"]);
        home.assert_nowhere(BARRED);
        prop_assert_eq!(&turns(&home), &never_kept);
    }

    #[test]
    fn nothing_of_a_forgotten_turn_is_kept_or_handed_out(plans in plans(), cuts in cuts()) {
        let mut home = Home::new();
        let history = History::new(&plans, &home.path(""), false);
        import_in_pieces(&home, &history, &cuts);
        let before = turns(&home);
        prop_assert_eq!(kept(before.clone()).len(), history.kept_prompts.len());

        for (_, turn) in before.iter().filter(|(prompt, _)| prompt.contains(BARRED)) {
            edit_prompt(&home, turn, &format!("The {BARRED}, in other words"));
            home.ok(&["tag", &turn.id, "doomed"]);
        }
        home.ok(&["forget", "--tag", "doomed", "--everywhere", "-y"]);
        home.assert_nowhere(BARRED);

        // The agents still have it all, and write it again.
        import_in_pieces(&home, &history, &cuts);
        home.assert_nowhere(BARRED);
        prop_assert_eq!(&turns(&home), &kept(before));
        assert_not_handed_out(&mut home);

        // A turn is taken out of a transcript. A file that goes into a journal is only named.
        let named = home.json(&["forget", "--sources", "-y"])["databases_holding"].to_string();
        for path in history.files.keys().filter(|path| !path.contains(".qwen/projects/-work/subagents")) {
            let holds_it = text(&fs::read(home.path(path)).unwrap()).contains(BARRED);
            let is_journaled = [".qwen", ".copilot", ".gemini"].iter().any(|folder| path.starts_with(folder));
            prop_assert!(!holds_it || (is_journaled && named.contains(path)), "{}", path);
        }
    }
}
