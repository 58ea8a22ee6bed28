//! One kind of damage each.

use std::{fs, panic::AssertUnwindSafe};

use futures::FutureExt;
use recall_config::{Config, Locations};
use recall_store::Store;
use recall_sync::{Exchange, Joining, Progress};

use crate::world::{Machine, PASSPHRASE, SavedFiles, Shared};

const SECRET: &str = "zq9xk4v7w";

/// A laptop with one turn, and a desktop that has pulled it.
async fn two_machines(shared: &Shared) -> [Machine; 2] {
    let laptop = shared.machine().await;
    let desktop = shared.machine().await;

    laptop.session("first").turn("one", "ok");
    laptop.sync().await;
    desktop.sync().await;
    [laptop, desktop]
}

async fn tag(machine: &Machine, name: &str) {
    let turn = &machine.turns().await[0];
    machine.store.tag(&turn.id, &[name.to_owned()], true).await.unwrap();
}

async fn join(shared: &Shared, locations: &Locations) -> recall_store::Result<()> {
    let joining = Joining::look(locations, shared.0.path().to_str().unwrap()).await?;
    joining.with_passphrase(&locations.data, PASSPHRASE).await
}

#[tokio::test]
async fn a_repair_writes_nothing_in_place_of_what_it_lacks() {
    let shared = Shared::new();
    let [laptop, desktop] = two_machines(&shared).await;
    let before = shared.copy();
    laptop.session("second").turn("two", "ok");
    tag(&laptop, "keeper").await;
    laptop.sync().await;
    let placeholders = shared.objects_since(&before);
    for path in &placeholders {
        fs::write(path, "").unwrap();
    }

    let report = desktop.exchange(true).await.unwrap();
    assert!(!report.problems.is_empty());
    for path in &placeholders {
        assert!(fs::read(path).unwrap().is_empty());
    }

    laptop.sync().await;
    desktop.sync().await;
    assert_eq!(desktop.turns().await, laptop.turns().await);
}

#[tokio::test]
async fn a_forgotten_text_goes_again_from_a_store_that_was_rolled_back() {
    let shared = Shared::new();
    let [laptop, desktop] = two_machines(&shared).await;
    laptop.session("second").turn(&format!("use {SECRET}"), "ok");
    let turns = laptop.turns().await;
    laptop.store.note(&turns[0].id, SECRET).await.unwrap();
    laptop.sync().await;

    let before = shared.copy();
    laptop.forget_text(SECRET).await;
    laptop.sync().await;
    shared.roll_back_to(&before);
    assert_eq!(shared.plaintext().matches(SECRET).count(), 2);

    laptop.sync().await;
    assert!(!shared.plaintext().contains(SECRET));

    desktop.sync().await;
    assert_eq!(desktop.prompts().await, ["one", "use *********"]);
}

#[tokio::test]
async fn a_forget_is_tried_again_until_the_object_that_holds_it_arrives() {
    let shared = Shared::new();
    let [laptop, desktop] = two_machines(&shared).await;
    let before = shared.copy();
    laptop.session("second").turn(&format!("use {SECRET}"), "ok");
    laptop.sync().await;
    let whole = shared.copy();

    for path in shared.objects_since(&before) {
        fs::write(path, "").unwrap();
    }
    desktop.forget_text(SECRET).await;
    let report = desktop.exchange(false).await.unwrap();
    assert!(!report.problems.is_empty());

    shared.roll_back_to(&whole);
    desktop.sync().await;
    assert!(shared.plaintext().contains("use *********"));
    assert!(!shared.plaintext().contains(SECRET));
}

#[tokio::test]
async fn a_library_that_was_put_back_regains_its_rows_and_not_what_was_forgotten() {
    let shared = Shared::new();
    let [laptop, desktop] = two_machines(&shared).await;
    let turns = laptop.turns().await;
    laptop.store.note(&turns[0].id, SECRET).await.unwrap();
    laptop.copy_library().await;
    laptop.forget_text(SECRET).await;
    tag(&laptop, "lost").await;
    laptop.sync().await;

    let laptop = laptop.put_back_library().await;
    tag(&laptop, "later").await;
    laptop.sync().await;
    desktop.sync().await;

    assert_eq!(laptop.turns().await[0].tags, ["later", "lost"]);
    assert_eq!(desktop.turns().await, laptop.turns().await);
    let readable = format!("{:?}{}", laptop.turns().await, shared.plaintext());
    assert!(!readable.contains(SECRET));
}

#[tokio::test]
async fn a_machine_that_was_rolled_back_together_with_the_store_loses_neither_story() {
    let shared = Shared::new();
    let laptop = shared.machine().await;
    let desktop = shared.machine().await;
    let mut session = laptop.session("s1");
    session.turn("one", "ok");
    laptop.sync().await;

    let earlier_files = SavedFiles::of(&laptop, &session);
    let earlier_store = shared.copy();
    session.turn("two, at some length", "ok");
    laptop.sync().await;
    desktop.sync().await;

    earlier_files.put_back();
    shared.roll_back_to(&earlier_store);
    session.turn("resumed", "ok");
    for machine in [&laptop, &desktop, &laptop, &desktop] {
        machine.exchange(false).await.unwrap();
    }

    session.turn("went on", "ok");
    for machine in [&laptop, &desktop, &shared.machine().await] {
        machine.sync().await;
        assert_eq!(machine.prompts().await, ["one", "resumed", "two, at some length", "went on"]);
    }
    assert_eq!(laptop.sync().await.objects_sent, 0);
}

#[tokio::test]
async fn a_gap_that_no_entry_fills_is_named_and_sent_again() {
    let shared = Shared::new();
    let laptop = shared.machine().await;
    let mut session = laptop.session("s1");
    for prompt in ["one", "two", "three"] {
        session.turn(prompt, "ok");
        laptop.sync().await;
    }

    let entries = shared.objects("log");
    fs::write(&entries[entries.len() - 2], "").unwrap();
    fs::remove_dir_all(laptop.store.folder().join("sync-copies")).unwrap();
    fs::remove_file(laptop.store.folder().state("sync.json")).unwrap();

    let desktop = shared.machine().await;
    let problems = desktop.exchange(false).await.unwrap().problems;
    assert!(problems.iter().any(|problem| problem.contains("follows a part of its file")), "{problems:?}");

    laptop.exchange(false).await.unwrap();
    desktop.exchange(false).await.unwrap();
    assert_eq!(desktop.prompts().await, ["one", "three", "two"]);
}

#[tokio::test]
async fn a_forgotten_text_goes_from_an_object_whose_entry_was_never_written() {
    let shared = Shared::new();
    let laptop = shared.machine().await;
    laptop.session("first").turn("one", "ok");
    laptop.sync().await;

    laptop.session("second").turn(&format!("use {SECRET}"), "ok");
    laptop.turns().await;
    let stop = |progress: Progress| assert!(!progress.is_sending, "cut off between an object and its entry");
    let exchange = Exchange { on_progress: Some(&stop), ..Exchange::default() };
    let config = Config::default();
    let outcome = AssertUnwindSafe(exchange.run(&laptop.store, &config)).catch_unwind().await;
    assert!(outcome.is_err());
    assert!(shared.plaintext().contains(SECRET));

    laptop.forget_text(SECRET).await;
    laptop.sync().await;
    assert!(!shared.plaintext().contains(SECRET));
}

#[tokio::test]
async fn damaged_keys_are_named_as_such_and_a_member_puts_them_back() {
    let shared = Shared::new();
    let [laptop, _] = two_machines(&shared).await;
    let keys = shared.0.path().join("keys.age");
    let founded = fs::read(&keys).unwrap();
    fs::write(&keys, &founded[..400]).unwrap();
    fs::write(shared.0.path().join("id"), "").unwrap();

    let home = tempfile::tempdir().unwrap();
    let newcomer = Locations::under(home.path());
    let error = join(&shared, &newcomer).await.unwrap_err();
    assert!(error.to_string().contains("is damaged or half copied"));

    laptop.sync().await;
    join(&shared, &newcomer).await.unwrap();

    let whole = fs::read(&keys).unwrap();
    let zeroed = [&whole[..whole.len() - 100], &[0; 100]].concat();
    fs::write(&keys, &zeroed).unwrap();
    let member = Machine { store: Store::open(newcomer).await.unwrap(), home };
    member.sync().await;
    assert_eq!(fs::read(&keys).unwrap(), whole);
}

#[tokio::test]
async fn a_new_host_archives_and_sends_only_what_has_changed() {
    let shared = Shared::new();
    let old_laptop = shared.machine().await;
    old_laptop.session("finished").turn("one", "ok");
    let mut open = old_laptop.session("open");
    open.turn("two", "ok");
    old_laptop.sync().await;

    let Machine { store, home } = old_laptop;
    let made_elsewhere = format!("{} another-host", store.archive.machine());
    fs::write(store.folder().join("machine"), made_elsewhere).unwrap();
    let laptop = Machine { store: Store::open(Locations::under(home.path())).await.unwrap(), home };
    open.turn("three", "ok");

    // The transcript that grew, and the new machine's name.
    assert_eq!(laptop.sync().await.objects_sent, 2);
    assert_eq!(laptop.store.archive.files().unwrap().len(), 3);

    let fresh = shared.machine().await;
    fresh.sync().await;
    assert_eq!(fresh.prompts().await, ["one", "three", "two"]);
}
