//! However a history arrives, the answers are the same. The demo supplies one with all three
//! agents, a fork, a subagent, a rewind and `history.jsonl`.

use std::{fs, path::PathBuf, sync::LazyLock};

use proptest::prelude::*;
use recall_config::dates;
use recall_model::{Filter, SessionSummary, TurnSummary};
use recall_store::Page;

use crate::{Home, block_on, seeded, session::append};

#[derive(Debug, PartialEq)]
struct Answers {
    /// Each with its text.
    turns: Vec<(TurnSummary, String)>,
    sessions: Vec<SessionSummary>,
    hits: Vec<String>,
}

struct DemoFile {
    /// Relative to the home.
    path: PathBuf,
    content: Vec<u8>,
}

/// The day that the demo's dates count back from, in days since 1970.
const TODAY: i64 = 20_000;

static FILES: LazyLock<Vec<DemoFile>> = LazyLock::new(demo_files);

/// The answers when everything arrives at once.
static WHOLE: LazyLock<Answers> = LazyLock::new(|| {
    let sweep_whole = || block_on(async { answers(&whole().await).await });
    // One runtime cannot start inside another.
    std::thread::spawn(sweep_whole).join().unwrap()
});

fn demo_files() -> Vec<DemoFile> {
    let demo = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../server/demo");

    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&demo).sort_by_file_name() {
        let entry = entry.unwrap();
        if !entry.file_type().is_file() {
            continue;
        }

        let template = fs::read_to_string(entry.path()).unwrap();
        let content: String = template.split("@DAY-").map(with_date).collect();
        let dotted = format!(".{}", entry.path().strip_prefix(&demo).unwrap().display());
        files.push(DemoFile { path: dotted.into(), content: content.into_bytes() });
    }
    files
}

/// Replaces a leading `3@`, the rest of a `@DAY-3@`, with the date three days before `TODAY`.
fn with_date(piece: &str) -> String {
    if let Some((days_ago, rest)) = piece.split_once('@')
        && let Ok(days_ago) = days_ago.parse::<i64>()
    {
        let time = dates::rfc3339((TODAY - days_ago) * recall_model::DAY);
        return format!("{}{rest}", &time[..10]);
    }
    piece.to_owned()
}

async fn whole() -> Home {
    let home = Home::new().await;
    for file in FILES.iter() {
        append(&home.path().join(&file.path), &file.content);
    }
    home
}

async fn answers(home: &Home) -> Answers {
    let mut turns = Vec::new();
    for turn in home.turns().await {
        let text = home.text(&turn).await;
        turns.push((TurnSummary { machine: String::new(), ..turn }, text));
    }

    let mut hits = home.find("test").await;
    hits.sort();

    let sessions = home.history().sessions(&Filter::default(), Page::ALL).await.unwrap();
    Answers { turns, sessions, hits }
}

#[tokio::test]
async fn a_deleted_index_comes_back_the_same_from_the_archive_alone() {
    let home = whole().await;
    assert_eq!(answers(&home).await, *WHOLE);

    for folder in [".claude", ".codex", ".pi", "recall/index"] {
        fs::remove_dir_all(home.path().join(folder)).unwrap();
    }

    assert_eq!(answers(&home).await, *WHOLE);
    assert_eq!(WHOLE.turns.len(), 43);
    assert_eq!(WHOLE.sessions.len(), 16);
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn file_order_does_not_matter(order in Just((0..FILES.len()).collect::<Vec<_>>()).prop_shuffle()) {
        let found = block_on(async {
            let home = Home::new().await;
            for index in &order {
                let file = &FILES[*index];
                append(&home.path().join(&file.path), &file.content);
                home.sweep().await;
            }
            answers(&home).await
        });

        prop_assert_eq!(&found, &*WHOLE);
    }

    #[test]
    fn pieces_give_the_same_as_the_whole(mut cuts in prop::collection::vec(0..1000_usize, 4)) {
        // In thousandths of each file's length.
        cuts.extend([0, 1000]);
        cuts.sort();

        let found = block_on(async {
            let home = Home::new().await;
            for cut in cuts.windows(2) {
                for file in FILES.iter() {
                    let start = file.content.len() * cut[0] / 1000;
                    let end = file.content.len() * cut[1] / 1000;
                    append(&home.path().join(&file.path), &file.content[start..end]);
                }
                home.sweep().await;
            }
            answers(&home).await
        });

        prop_assert_eq!(&found, &*WHOLE);
    }
}
