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
    assert_eq!(content(&home.history(), &id).await.unwrap().segments[0].original.as_deref(), Some("wrong"));
    home.store.edit(&id, Fact::PROMPT, None).await.unwrap();
    assert_eq!((home.find("walrus").await.len(), home.prompts().await), (0, vec!["typo".to_owned()]));
}

#[tokio::test]
async fn a_deleted_turn_stays_deleted_through_the_join_and_a_rebuild() {
    let home = Home::new().await;
    let mut session = home.session("s", 0);
    home.hook(&session, "secret plan");
    let ids = [home.turns().await[0].id.clone()];
    home.store.delete(&ids, &home.store.library.snapshot(Occasion::BeforeChange).await.unwrap()).await.unwrap();
    session.turn("secret plan", "ok").turn("later", "ok");
    home.rebuild().await;
    assert_eq!((home.prompts().await, home.find("secret").await.len()), (vec!["later".to_owned()], 0));
    assert_eq!(home.history().projects().await.unwrap()[0].turns, 1);
    home.store.undelete(&ids).await.unwrap();
    assert_eq!(home.prompts().await, ["secret plan", "later"]);
}

#[tokio::test]
async fn cleanup_offers_only_what_is_provably_empty() {
    let home = Home::new().await;
    let mut old = home.session("old", 3);
    old.prompt("answered with the next")
        .turn("answered", "ok")
        .prompt("empty")
        .prompt("bookmarked")
        .prompt("tagged")
        .prompt("noted")
        .prompt("edited")
        .prompt("damaged");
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
    std::fs::remove_file(home.store.archive.path(&home.store.archive.key("claude", "projects/shop/lost.jsonl")))
        .unwrap();
    assert_eq!(
        empty_turns(&home.history()).await.unwrap().iter().map(|turn| turn.prompt.as_str()).collect::<Vec<_>>(),
        ["empty"]
    );
}

#[tokio::test]
async fn a_project_outlives_its_folder_and_can_be_merged() {
    let home = Home::new().await;
    let (mut inside, mut moved) = (home.session("inside", 2), home.session("moved", 1));
    std::fs::create_dir_all(home.path().join("shop/.git")).unwrap();
    (inside.cwd, moved.cwd) = (home.path().join("shop/src"), home.path().join("store"));
    inside.prompt("a");
    moved.prompt("b");
    home.sweep().await;
    std::fs::remove_dir_all(home.path().join("shop")).unwrap();
    home.rebuild().await;
    let projects = home.history().projects().await.unwrap();
    assert_eq!([&projects[0].name, &projects[1].name], ["store", "shop"]);
    home.store.merge_project(&projects[1].path, &projects[0].path).await.unwrap();
    assert!(home.store.merge_project(&projects[0].path, &projects[1].path).await.is_err());
    home.store.alias(&projects[0].path, "Outlet").await.unwrap();
    assert_eq!(
        home.history()
            .projects()
            .await
            .unwrap()
            .iter()
            .map(|project| (project.name.as_str(), project.turns))
            .collect::<Vec<_>>(),
        [("Outlet", 2)]
    );
    assert_eq!(home.find("project:outlet").await, ["b", "a"]);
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
    assert_eq!((files.len(), files[12].size), (10 + 2 + 1, 4));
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
