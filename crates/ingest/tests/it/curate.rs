//! Edits, notes, deletions, project names and snapshots: what a user does to the history.

use recall_history::{content, empty_turns};
use recall_store::library::{Fact, Occasion, SnapshotFile};

use crate::{Home, session::append};

#[tokio::test]
async fn edits_and_notes_are_found_and_outlast_sweeps_and_rebuilds() {
    let home = Home::new().await;
    let mut session = home.session("s", 1);
    session.turn("typo", "wrong");
    let id = home.turns().await[0].id.clone();
    let key = content(&home.history(), &id).await.unwrap().segments[0].key.clone();

    home.store.edit(&id, Fact::PROMPT, Some("walrus")).await.unwrap();
    home.store.edit(&id, &key, Some("narwhal")).await.unwrap();
    home.store.note(&id, "dugong").await.unwrap();
    assert_eq!(home.find("walrus narwhal dugong").await, ["walrus"]);

    session.tool("Bash", serde_json::json!({}), "more");
    assert_eq!(home.find("walrus narwhal dugong").await, ["walrus"]);

    home.rebuild().await;
    assert_eq!(home.find("walrus narwhal dugong").await, ["walrus"]);
    let edited = content(&home.history(), &id).await.unwrap();
    assert_eq!(edited.segments[0].original.as_deref(), Some("wrong"));

    home.store.edit(&id, Fact::PROMPT, None).await.unwrap();
    assert_eq!(home.find("walrus").await.len(), 0);
    assert_eq!(home.prompts().await, ["typo"]);
}

#[tokio::test]
async fn a_deleted_turn_stays_deleted_through_the_join_and_a_rebuild() {
    let home = Home::new().await;
    let mut session = home.session("s", 0);
    home.hook(&session, "secret plan");
    let ids = [home.turns().await[0].id.clone()];
    let snapshot = home.store.library.snapshot(Occasion::BeforeChange).await.unwrap();
    home.store.delete(&ids, &snapshot).await.unwrap();

    session.turn("secret plan", "ok").turn("later", "ok");
    home.rebuild().await;
    assert_eq!(home.prompts().await, ["later"]);
    assert_eq!(home.find("secret").await.len(), 0);
    assert_eq!(home.history().projects().await.unwrap()[0].turns, 1);

    home.store.undelete(&ids).await.unwrap();
    assert_eq!(home.prompts().await, ["secret plan", "later"]);
}

#[tokio::test]
async fn cleanup_offers_only_what_is_provably_empty() {
    let home = Home::new().await;
    let mut old = home.session("old", 3);
    old.prompt("answered with the next").turn("answered", "ok");
    for prompt in ["empty", "bookmarked", "tagged", "noted", "edited"] {
        old.prompt(prompt);
    }
    old.prompt("damaged");
    append(&old.file, b"{\"type\": \"assistant\", \"mess\n");
    old.prompt("unknown");
    append(&old.file, b"{\"type\": \"new-kind-of-answer\"}\n");

    home.session("recent", 1).prompt("recent");
    home.hook(&home.session("hook", 3), "no transcript");
    home.session("lost", 3).prompt("archive lost");

    let turns = home.turns().await;
    let id = |prompt: &str| &turns.iter().find(|turn| turn.prompt == prompt).unwrap().id;
    home.store.bookmark(id("bookmarked"), true).await.unwrap();
    home.store.tag(id("tagged"), &["x".into()], true).await.unwrap();
    home.store.note(id("noted"), "x").await.unwrap();
    home.store.edit(id("edited"), Fact::PROMPT, Some("x")).await.unwrap();
    let lost = home.store.archive.key("claude", "projects/shop/lost.jsonl");
    std::fs::remove_file(home.store.archive.path(&lost)).unwrap();

    let offered = empty_turns(&home.history()).await.unwrap();

    let prompts: Vec<_> = offered.iter().map(|turn| turn.prompt.as_str()).collect();
    assert_eq!(prompts, ["empty"]);
}

#[tokio::test]
async fn a_project_outlives_its_folder_and_can_be_merged() {
    let home = Home::new().await;
    let mut inside = home.session("inside", 2);
    let mut moved = home.session("moved", 1);
    std::fs::create_dir_all(home.path().join("shop/.git")).unwrap();
    inside.cwd = home.path().join("shop/src");
    moved.cwd = home.path().join("store");
    inside.prompt("a");
    moved.prompt("b");
    home.sweep().await;

    std::fs::remove_dir_all(home.path().join("shop")).unwrap();
    home.rebuild().await;
    let projects = home.history().projects().await.unwrap();
    let store = &projects[0];
    let shop = &projects[1];
    assert_eq!(store.name, "store");
    assert_eq!(shop.name, "shop");

    home.store.merge_project(&shop.path, &store.path).await.unwrap();
    assert!(home.store.merge_project(&store.path, &shop.path).await.is_err());

    home.store.alias(&store.path, "Outlet").await.unwrap();
    let merged = home.history().projects().await.unwrap();
    assert_eq!(merged.len(), 1);
    assert_eq!(merged[0].name, "Outlet");
    assert_eq!(merged[0].turns, 2);
    assert_eq!(home.find("project:outlet").await, ["b", "a"]);
}

#[tokio::test]
async fn a_separated_project_keeps_what_was_merged_into_it() {
    let home = Home::new().await;
    for name in ["a", "b", "c"] {
        let mut session = home.session(name, 1);
        session.cwd = format!("/work/{name}").into();
        session.prompt(name);
    }
    home.sweep().await;

    home.store.merge_project("/work/a", "/work/b").await.unwrap();
    home.store.merge_project("/work/b", "/work/c").await.unwrap();
    home.store.unmerge_project("/work/b").await.unwrap();

    let projects = home.history().projects().await.unwrap();
    let mut sizes: Vec<_> = projects.iter().map(|project| (project.name.as_str(), project.turns)).collect();
    sizes.sort();
    assert_eq!(sizes, [("b", 2), ("c", 1)]);
}

#[tokio::test]
async fn ten_snapshots_are_kept_and_never_one_made_by_hand() {
    let home = Home::new().await;
    append(&home.store.folder().join("backups/before-my-upgrade.db"), b"mine");

    for _ in 0..12 {
        home.store.library.snapshot(Occasion::BeforeChange).await.unwrap();
        home.store.library.routine_snapshots().await.unwrap();
    }

    let files = SnapshotFile::list(home.store.folder()).unwrap();
    assert_eq!(files.len(), 10 + 2 + 1);
    assert_eq!(files[12].size, 4);
}

#[tokio::test]
async fn a_note_or_an_edit_past_the_limit_is_refused() {
    let home = Home::new().await;
    home.session("s1", 1).turn("one", "ok");
    let before = home.turns().await;
    let too_long = "x".repeat(recall_store::MAX_TEXT_BYTES + 1);

    assert!(home.store.note(&before[0].id, &too_long).await.is_err());
    assert!(home.store.edit(&before[0].id, "prompt", Some(&too_long)).await.is_err());

    assert_eq!(home.turns().await, before);
}
