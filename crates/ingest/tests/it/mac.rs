//! What is done only because of macOS.

use std::fs;

use recall_config::{Config, Locations, Platform};
use recall_history::Verbatim;
use recall_ingest::{Sweep, note_project};
use recall_store::Store;

use crate::Home;

/// Returns the project of the only turn.
async fn sweep_under_launchd(home: &Home) -> String {
    let locations = Locations { platform: Platform::MacOs, is_unattended: true, ..Locations::under(home.path()) };
    let store = Store::open(locations).await.unwrap();
    Sweep::default().run(&store, &Config::default()).await.unwrap();

    let mut projects = Verbatim::of(store.reader()).unwrap().projects().await.unwrap();
    projects.remove(0).name
}

/// Returns the folder of a session that is in a subfolder of a repository under Documents.
fn work_in_documents(home: &Home) -> String {
    let mut session = home.session("s1", 1);
    session.cwd = home.path().join("Documents/shop/src");
    fs::create_dir_all(&session.cwd).unwrap();
    fs::create_dir_all(home.path().join("Documents/shop/.git")).unwrap();

    session.turn("one", "ok");
    session.cwd.display().to_string()
}

#[tokio::test]
async fn the_hourly_job_leaves_documents_to_a_sweep_from_the_terminal() {
    let home = Home::new().await;
    work_in_documents(&home);
    assert_eq!(sweep_under_launchd(&home).await, "src");

    home.sweep().await;
    assert_eq!(sweep_under_launchd(&home).await, "shop");
}

#[tokio::test]
async fn the_hourly_job_knows_the_project_that_the_hook_found() {
    let home = Home::new().await;
    let folder = work_in_documents(&home);

    note_project(&home.store.library, &home.store.locations, &folder).await.unwrap();

    assert_eq!(sweep_under_launchd(&home).await, "shop");
}

#[tokio::test]
async fn a_file_that_grows_is_noticed_without_an_event() {
    let home = Home::new().await;
    let mut session = home.session("s1", 0);
    session.prompt("one");
    let active = home.sweep().await.active;
    assert!(!active.has_transcript_changed());

    session.prompt("two");
    assert!(active.has_transcript_changed());
}

#[tokio::test]
async fn a_new_store_is_noticed_without_an_event() {
    let home = Home::new().await;
    let active = home.sweep().await.active;
    let has_changed = || active.has_store_changed(&home.store.locations, &recall_config::Config::default(), &[]);
    assert!(!has_changed());

    crate::session::append(&home.path().join(".copilot/session-state/s1/events.jsonl"), b"{}\n");
    assert!(has_changed());
}
