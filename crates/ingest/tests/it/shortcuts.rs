//! A large file that grows is read from its checkpoint, and gives what a whole reading gives.

use std::{
    fs,
    io::{Seek, SeekFrom, Write},
};

use proptest::prelude::*;
use recall_config::{Config, dates};
use recall_ingest::Sweep;
use recall_model::{DAY, TurnSummary};
use serde_json::json;

use crate::{
    Home, block_on, seeded,
    session::{Session, append},
};

const MIB: usize = 1 << 20;

/// Its bulk is in records that are quick to parse.
fn large_session(home: &Home, mebibytes: usize) -> Session {
    let mut session = home.session("large", 1);
    for number in 0..mebibytes {
        session.turn(&format!("old prompt {number}"), "Done.");
        session.write("system", json!("x".repeat(MIB)), json!({}));
    }
    session.turn("the open turn", "So far.");
    session
}

async fn told(home: &Home) -> Vec<(TurnSummary, String)> {
    let mut told = Vec::new();
    for turn in home.turns().await {
        let text = home.text(&turn).await;
        told.push((turn, text));
    }
    told
}

async fn assert_same_as_rebuilt(home: &Home) {
    let resumed = told(home).await;
    home.rebuild().await;
    assert_eq!(resumed, told(home).await);
}

fn overwrite(session: &Session, old: &str, new: &str) {
    let offset = fs::read_to_string(&session.file).unwrap().find(old).unwrap();
    let mut file = fs::OpenOptions::new().write(true).open(&session.file).unwrap();
    file.seek(SeekFrom::Start(offset as u64)).unwrap();
    file.write_all(new.as_bytes()).unwrap();
}

#[tokio::test]
async fn a_grown_transcript_is_read_from_its_last_turn() {
    let home = Home::new().await;
    let mut session = large_session(&home, 2);
    home.sweep().await;

    session.tool("Bash", json!({ "command": "make" }), "a zebra failed").turn("a new turn", "Yes.");
    let report = home.sweep().await;

    assert_eq!((report.files_resumed, report.turns_written), (1, 2));
    assert_eq!(home.find("zebra").await, ["~the open turn"]);
    assert_same_as_rebuilt(&home).await;
}

#[tokio::test]
async fn a_change_near_either_end_has_the_whole_file_read() {
    for changed in ["old prompt 0", "the open turn"] {
        let home = Home::new().await;
        let mut session = large_session(&home, 10);
        home.sweep().await;

        overwrite(&session, changed, "NEW");
        session.turn("a new turn", "Yes.");

        assert_eq!(home.sweep().await.files_resumed, 0, "{changed}");
        assert!(home.prompts().await.iter().any(|prompt| prompt.starts_with("NEW")));
    }
}

#[tokio::test]
async fn a_change_in_the_middle_is_found_when_the_check_is_due() {
    let home = Home::new().await;
    let mut session = large_session(&home, 12);
    home.sweep().await;
    overwrite(&session, "old prompt 5", "NEW");
    session.turn("a new turn", "Yes.");
    assert_eq!(home.sweep().await.files_resumed, 1);

    let thorough = || Sweep { thorough: true, ..Sweep::default() };
    assert_eq!(thorough().run(&home.store, &Config::default()).await.unwrap().files_parsed, 0);
    home.store.index.expire_checkpoints(dates::now() + DAY).await.unwrap();

    assert!(home.prompts().await.contains(&"NEW prompt 5".to_owned()));
}

#[tokio::test]
async fn an_exclusion_that_came_since_the_checkpoint_holds() {
    let home = Home::new().await;
    let mut session = large_session(&home, 2);
    home.sweep().await;

    fs::write(home.store.folder().config(), "exclude = ['~/client']").unwrap();
    session.cwd = home.path().join("client");
    session.turn("walrus", "Yes.");
    home.sweep().await;

    let key = home.store.archive.file_keys().unwrap().remove(0);
    let archived = home.store.archive.read(&key).unwrap().read_all().unwrap();
    assert!(!String::from_utf8(archived).unwrap().contains("walrus"));
}

#[tokio::test]
async fn a_grown_history_is_read_from_its_end_unless_its_clock_stood_still() {
    let home = Home::new().await;
    let file = home.path().join(".claude/history.jsonl");
    let line = |text: &str, at: i64| {
        format!("{}\n", json!({ "display": text, "timestamp": at, "project": "/shop", "sessionId": "gone" }))
    };
    let at = dates::now();
    append(&file, line(&format!("!{}", "x".repeat(MIB)), at).as_bytes());
    append(&file, line("first", at).as_bytes());
    home.sweep().await;

    append(&file, line("later", at + 1).as_bytes());
    let report = home.sweep().await;
    assert_eq!((report.files_resumed, report.lines.used), (1, 2));

    append(&file, line("at the same moment", at + 1).as_bytes());
    assert_eq!(home.sweep().await.files_resumed, 0);
    assert_eq!(home.prompts().await.len(), 3);
    assert_same_as_rebuilt(&home).await;
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn growth_in_any_pieces_gives_what_a_rebuild_gives(mut cuts in prop::collection::vec(1..1000_usize, 5)) {
        block_on(async {
            let home = Home::new().await;
            let mut session = large_session(&home, 1);
            let start = fs::metadata(&session.file).unwrap().len() as usize;
            for number in 0..6 {
                session.turn(&format!("prompt {number}"), "On it.").tool("Bash", json!({ "command": "ls" }), "a b");
            }
            let growth = fs::read(&session.file).unwrap().split_off(start);
            let mut file = fs::OpenOptions::new().append(true).open(&session.file).unwrap();
            file.set_len(start as u64).unwrap();
            home.sweep().await;

            // In thousandths of the growth.
            cuts.extend([0, 1000]);
            cuts.sort();
            cuts.dedup();
            for cut in cuts.windows(2) {
                file.write_all(&growth[growth.len() * cut[0] / 1000..growth.len() * cut[1] / 1000]).unwrap();
                assert_eq!(home.sweep().await.files_resumed, 1);
            }
            assert_same_as_rebuilt(&home).await;
        });
    }
}
