use proptest::prelude::*;
use serde_json::json;

use crate::{
    Home, block_on, seeded,
    session::{Session, append},
};

fn history(home: &Home, session: &Session, id: Option<&str>, text: &str) {
    let line = json!({ "display": text, "timestamp": session.at, "project": session.cwd, "sessionId": id, "pastedContents": { "1": { "contentHash": "ab" } } });
    append(&home.path().join(".claude/history.jsonl"), format!("{line}\n").as_bytes());
}

#[tokio::test]
async fn a_prompt_from_history_alone_is_a_turn_and_keeps_its_id_when_the_transcript_turns_up() {
    let home = Home::new().await;
    let mut session = home.session("s", 90);
    append(&home.path().join(".claude/paste-cache/ab.txt"), b"the log");
    history(&home, &session, Some("s"), "read [Pasted text #1 +1 lines]");
    let early = home.turns().await.remove(0);
    assert_eq!((early.prompt.as_str(), early.has_transcript), ("read the log", false));
    home.store.bookmark(&early.id, true).await.unwrap();
    session.turn("read the log", "Read.");
    history(&home, &session, Some("s"), "typed, then cancelled");
    let turns = home.turns().await;
    assert!(turns.len() == 1 && turns[0].bookmarked && turns[0].id != early.id);
    assert_eq!(home.history().resolve_turn(&early.id.as_str()[..8]).await.unwrap(), turns[0]);
    home.store.bookmark(&turns[0].id, false).await.unwrap();
    assert!(!home.turns().await[0].bookmarked);
}

#[tokio::test]
async fn a_history_line_with_no_session_is_covered_by_folder_and_time() {
    let home = Home::new().await;
    let (lost, mut kept) = (home.session("lost", 9), home.session("kept", 5));
    history(&home, &lost, None, "only here");
    history(&home, &kept, None, "also in a transcript");
    assert_eq!(home.prompts().await.len(), 2);
    kept.turn("also in a transcript", "ok");
    assert_eq!(home.turns().await.iter().map(|turn| turn.has_transcript).collect::<Vec<_>>(), [false, true]);
}

#[tokio::test]
async fn a_replayed_spool_file_adds_nothing() {
    let home = Home::new().await;
    home.hook(&home.session("s", 0), "once");
    let file = std::fs::read_dir(home.store.folder().join("spool")).unwrap().next().unwrap().unwrap().path();
    let content = std::fs::read(&file).unwrap();
    home.sweep().await;
    append(&file, &content);
    assert_eq!(home.prompts().await, ["once"]);
    assert!(!file.exists());
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn hook_transcript_and_history_may_arrive_in_any_order(order in Just(vec![0, 1, 2]).prop_shuffle(), typed in prop::collection::vec("yes|go on", 1..5)) {
        block_on(async {
            let (home, mut shown) = (Home::new().await, Vec::new());
            for source in order {
                let mut session = home.session("s", 0);
                for (text, minute) in typed.iter().zip(0..) {
                    session.at = 1_700_000_000_000 + minute * 60_000;
                    match source {
                        0 => home.hook(&session, text),
                        1 => _ = session.turn(text, &minute.to_string()),
                        _ => history(&home, &session, Some("s"), text),
                    }
                }
                assert_eq!(home.prompts().await, typed);
                shown.extend(home.turns().await.into_iter().enumerate());
            }
            home.rebuild().await;
            for (minute, turn) in shown {
                assert_eq!(home.text(&turn).await, minute.to_string());
            }
        });
    }
}

#[tokio::test]
async fn a_transcript_that_lacks_a_history_prompts_time_does_not_hide_it() {
    let home = Home::new().await;
    let mut session = home.session("s", 9);
    history(&home, &session, Some("s"), "from before");
    session.at += recall_model::HOUR;
    session.write("system", json!(null), json!({}));
    assert_eq!(home.prompts().await, ["from before"]);
    session.turn("later", "ok");
    assert_eq!(home.prompts().await, ["from before", "later"]);
}
