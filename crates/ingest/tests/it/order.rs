//! However a history arrives, the answers are the same. The demo supplies one with all three
//! agents, a fork, a subagent, a rewind and `history.jsonl`.

use std::{fs, path::PathBuf, sync::LazyLock};

use proptest::prelude::*;
use recall_config::dates;
use recall_model::{Filter, SessionSummary, TurnSummary};
use recall_store::Page;

use crate::{Home, block_on, seeded, session::append};

type Answers = (Vec<(TurnSummary, String)>, Vec<SessionSummary>, Vec<String>);

static FILES: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let demo = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../server/demo");
    let dated =
        |piece: &str| match piece.split_once('@').and_then(|(days, rest)| Some((days.parse::<i64>().ok()?, rest))) {
            Some((days, rest)) => format!("{}{rest}", &dates::rfc3339((20_000 - days) * recall_model::DAY)[..10]),
            None => piece.to_owned(),
        };
    let files = walkdir::WalkDir::new(&demo)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    let file = |entry: walkdir::DirEntry| {
        let content: String = fs::read_to_string(entry.path()).unwrap().split("@DAY-").map(dated).collect();
        (format!(".{}", entry.path().strip_prefix(&demo).unwrap().display()).into(), content.into_bytes())
    };
    files.map(file).collect()
});

static WHOLE: LazyLock<Answers> =
    LazyLock::new(|| std::thread::spawn(|| block_on(async { answers(&whole().await).await })).join().unwrap());

async fn whole() -> Home {
    let home = Home::new().await;
    FILES.iter().for_each(|(path, content)| append(&home.path().join(path), content));
    home
}

async fn answers(home: &Home) -> Answers {
    let mut turns = Vec::new();
    for turn in home.turns().await {
        turns.push((TurnSummary { machine: String::new(), ..turn.clone() }, home.text(&turn).await));
    }
    let mut hits = home.find("test").await;
    hits.sort();
    (turns, home.history().sessions(&Filter::default(), Page::ALL).await.unwrap(), hits)
}

#[tokio::test]
async fn a_deleted_index_comes_back_the_same_from_the_archive_alone() {
    let home = whole().await;
    assert_eq!(answers(&home).await, *WHOLE);
    for folder in [".claude", ".codex", ".pi", "recall/index"] {
        fs::remove_dir_all(home.path().join(folder)).unwrap();
    }
    assert_eq!(answers(&home).await, *WHOLE);
    assert_eq!((WHOLE.0.len(), WHOLE.1.len()), (43, 16));
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn file_order_does_not_matter(order in Just((0..FILES.len()).collect::<Vec<_>>()).prop_shuffle()) {
        let found = block_on(async {
            let home = Home::new().await;
            for (path, content) in order.iter().map(|file| &FILES[*file]) {
                append(&home.path().join(path), content);
                home.sweep().await;
            }
            answers(&home).await
        });
        prop_assert_eq!(&found, &*WHOLE);
    }

    #[test]
    fn pieces_give_the_same_as_the_whole(mut cuts in prop::collection::vec(0..1000_usize, 4)) {
        cuts.extend([0, 1000]);
        cuts.sort();
        let found = block_on(async {
            let home = Home::new().await;
            for cut in cuts.windows(2) {
                for (path, content) in FILES.iter() {
                    append(&home.path().join(path), &content[content.len() * cut[0] / 1000..content.len() * cut[1] / 1000]);
                }
                home.sweep().await;
            }
            answers(&home).await
        });
        prop_assert_eq!(&found, &*WHOLE);
    }
}
