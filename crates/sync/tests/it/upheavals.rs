//! One kind of damage each.

use std::fs;

use recall_store::{Locations, Store};
use recall_sync::Joining;

use crate::world::{Machine, PASSPHRASE, Shared};

const SECRET: &str = "zq9xk4v7w";

/// A laptop with one turn, and a desktop that has pulled it.
async fn two_machines(shared: &Shared) -> [Machine; 2] {
    let machines = [shared.machine().await, shared.machine().await];
    machines[0].session("first").turn("one", "ok");
    for machine in &machines {
        machine.sync().await;
    }
    machines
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
    placeholders.iter().for_each(|path| fs::write(path, "").unwrap());

    assert!(!desktop.exchange(true).await.unwrap().problems.is_empty());
    assert!(placeholders.iter().all(|path| fs::read(path).unwrap().is_empty()));
    laptop.sync().await;
    desktop.sync().await;
    assert_eq!(desktop.turns().await, laptop.turns().await);
}

#[tokio::test]
async fn a_forgotten_text_goes_again_from_a_store_that_was_rolled_back() {
    let shared = Shared::new();
    let [laptop, desktop] = two_machines(&shared).await;
    laptop.session("second").turn(&format!("use {SECRET}"), "ok");
    laptop.store.note(&laptop.turns().await[0].id, SECRET).await.unwrap();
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
    shared.objects_since(&before).iter().for_each(|path| fs::write(path, "").unwrap());
    desktop.forget_text(SECRET).await;
    assert!(!desktop.exchange(false).await.unwrap().problems.is_empty());

    shared.roll_back_to(&whole);
    desktop.sync().await;
    assert!(shared.plaintext().contains("use *********") && !shared.plaintext().contains(SECRET));
}

#[tokio::test]
async fn a_library_that_was_put_back_regains_its_rows_and_not_what_was_forgotten() {
    let shared = Shared::new();
    let [laptop, desktop] = two_machines(&shared).await;
    laptop.store.note(&laptop.turns().await[0].id, SECRET).await.unwrap();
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
    assert!(!format!("{:?}{}", laptop.turns().await, shared.plaintext()).contains(SECRET));
}

#[tokio::test]
async fn a_machine_that_was_rolled_back_together_with_the_store_loses_neither_story() {
    let shared = Shared::new();
    let [laptop, desktop] = [shared.machine().await, shared.machine().await];
    let mut session = laptop.session("s1");
    session.turn("one", "ok");
    laptop.sync().await;
    let archived = laptop.store.archive.path(&laptop.store.archive.files().unwrap()[0].0);
    let files = [archived, session.file.clone(), laptop.store.folder().state("sync.json")];
    let (earlier_files, earlier_store) = (files.clone().map(|file| fs::read(file).unwrap()), shared.copy());
    session.turn("two, at some length", "ok");
    laptop.sync().await;
    desktop.sync().await;

    files.iter().zip(earlier_files).for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
    shared.roll_back_to(&earlier_store);
    session.turn("resumed", "ok");
    for machine in [&laptop, &desktop, &laptop, &desktop] {
        machine.exchange(false).await.unwrap();
    }
    for machine in [&laptop, &desktop] {
        assert_eq!(machine.prompts().await, ["one", "resumed", "two, at some length"]);
    }
}

#[tokio::test]
async fn damaged_keys_are_named_as_such_and_a_member_puts_them_back() {
    let shared = Shared::new();
    let [laptop, _] = two_machines(&shared).await;
    let keys = shared.0.path().join("keys.age");
    fs::write(&keys, &fs::read(&keys).unwrap()[..400]).unwrap();
    fs::write(shared.0.path().join("id"), "").unwrap();
    let home = tempfile::tempdir().unwrap();
    let newcomer = Locations::under(home.path());
    assert!(join(&shared, &newcomer).await.unwrap_err().to_string().contains("is damaged or half copied"));

    laptop.sync().await;
    join(&shared, &newcomer).await.unwrap();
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
    fs::write(store.folder().join("machine"), format!("{} another-host", store.archive.machine())).unwrap();
    let laptop = Machine { store: Store::open(Locations::under(home.path())).await.unwrap(), home };
    open.turn("three", "ok");
    // The transcript that grew, and the new machine's name.
    assert_eq!(laptop.sync().await.objects_sent, 2);
    assert_eq!(laptop.store.archive.files().unwrap().len(), 3);
    let fresh = shared.machine().await;
    fresh.sync().await;
    assert_eq!(fresh.prompts().await, ["one", "three", "two"]);
}
