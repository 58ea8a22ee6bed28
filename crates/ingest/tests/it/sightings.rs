//! A prompt seen by the hook, in `history.jsonl` and in a transcript is one turn.

use proptest::prelude::*;
use serde_json::json;

use crate::{
    Home, block_on, seeded,
    session::{Session, append},
};

#[derive(Clone, Copy, Debug)]
enum Source {
    Hook,
    Transcript,
    History,
}

/// Adds a line to `history.jsonl`.
fn history(home: &Home, session: &Session, id: Option<&str>, text: &str) {
    let line = json!({
        "display": text,
        "timestamp": session.at,
        "project": session.cwd,
        "sessionId": id,
        "pastedContents": { "1": { "contentHash": "ab" } },
    });
    append(&home.path().join(".claude/history.jsonl"), format!("{line}\n").as_bytes());
}

#[tokio::test]
async fn a_prompt_from_history_alone_is_a_turn_and_keeps_its_id_when_the_transcript_turns_up() {
    let home = Home::new().await;
    let mut session = home.session("s", 90);
    append(&home.path().join(".claude/paste-cache/ab.txt"), b"the log");
    history(&home, &session, Some("s"), "read [Pasted text #1 +1 lines]");

    let early = home.turns().await.remove(0);
    assert_eq!(early.prompt, "read the log");
    assert!(!early.has_transcript);

    home.store.bookmark(&early.id, true).await.unwrap();
    session.turn("read the log", "Read.");
    history(&home, &session, Some("s"), "typed, then cancelled");

    let turns = home.turns().await;
    assert_eq!(turns.len(), 1);
    assert!(turns[0].bookmarked);
    assert_ne!(turns[0].id, early.id);
    assert_eq!(home.history().resolve_turn(&early.id.as_str()[..8]).await.unwrap(), turns[0]);

    home.store.bookmark(&turns[0].id, false).await.unwrap();
    assert!(!home.turns().await[0].bookmarked);
}

#[tokio::test]
async fn a_history_line_with_no_session_is_covered_by_folder_and_time() {
    let home = Home::new().await;
    let lost = home.session("lost", 9);
    let mut kept = home.session("kept", 5);
    history(&home, &lost, None, "only here");
    history(&home, &kept, None, "also in a transcript");
    assert_eq!(home.prompts().await.len(), 2);

    kept.turn("also in a transcript", "ok");
    let has_transcript: Vec<_> = home.turns().await.iter().map(|turn| turn.has_transcript).collect();
    assert_eq!(has_transcript, [false, true]);
}

#[tokio::test]
async fn a_replayed_spool_file_adds_nothing() {
    let home = Home::new().await;
    home.hook(&home.session("s", 0), "once");
    let mut spooled = std::fs::read_dir(home.store.folder().join("spool")).unwrap();
    let file = spooled.next().unwrap().unwrap().path();
    let content = std::fs::read(&file).unwrap();
    home.sweep().await;

    append(&file, &content);

    assert_eq!(home.prompts().await, ["once"]);
    assert!(!file.exists());
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn hook_transcript_and_history_may_arrive_in_any_order(
        order in Just(vec![Source::Hook, Source::Transcript, Source::History]).prop_shuffle(),
        typed in prop::collection::vec("yes|go on", 1..5),
    ) {
        block_on(async {
            let home = Home::new().await;
            let mut shown = Vec::new();
            for source in order {
                let mut session = home.session("s", 0);
                for (minute, text) in typed.iter().enumerate() {
                    session.at = 1_700_000_000_000 + minute as i64 * 60_000;
                    match source {
                        Source::Hook => home.hook(&session, text),
                        Source::Transcript => {
                            session.turn(text, &minute.to_string());
                        }
                        Source::History => history(&home, &session, Some("s"), text),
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
