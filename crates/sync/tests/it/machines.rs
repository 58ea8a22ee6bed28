use std::fs;

use proptest::prelude::*;
use recall_config::Config;
use recall_history::Verbatim;
use recall_model::Filter;
use recall_store::{
    Page,
    library::{ChangeRow, Occasion, Rows},
};
use recall_sync::{Joining, Membership, Status};

use crate::{
    session,
    world::{Shared, block_on},
};

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn three_machines_converge_whatever_the_order_and_the_clocks(steps in prop::collection::vec((0..3_usize, 0..14_u8, 0..4_usize), 40..60)) {
        block_on(converge(steps));
    }
}

async fn converge(steps: Vec<(usize, u8, usize)>) {
    let shared = Shared::new();
    let machines = [shared.machine().await, shared.machine().await, shared.machine().await];
    let mut sessions: Vec<_> =
        machines.iter().enumerate().map(|(number, machine)| machine.session(&format!("s{number}"))).collect();
    // One machine's clock has been years ahead.
    let ahead = ChangeRow {
        machine: "f".into(),
        clock: 4_000_000_000_000 << 16,
        kind: "later".into(),
        subject: String::new(),
        name: String::new(),
        value: None,
        replaces: None,
    };
    machines[0].store.library.add_rows(&Rows { changes: vec![ahead], ..Rows::default() }).await.unwrap();
    let (mut typed, mut forgotten) = (0, std::collections::HashSet::new());
    for (step, (number, action, choice)) in steps.into_iter().enumerate() {
        let (store, turns, text) = (&machines[number].store, machines[number].turns().await, format!("text {step}"));
        match (action, turns.iter().rev().nth(choice)) {
            (0..4, _) => drop(machines[number].sync().await),
            (4, Some(turn)) => store.tag(&turn.id, &["a".to_owned()], turn.tags.is_empty()).await.unwrap(),
            (5, Some(turn)) => store.bookmark(&turn.id, !turn.bookmarked).await.unwrap(),
            (6, Some(turn)) => store.note(&turn.id, &text).await.unwrap(),
            (7, Some(turn)) => store.edit(&turn.id, "prompt", Some(&text)).await.unwrap(),
            (8, Some(turn)) => store.alias(&turn.project, &text).await.unwrap(),
            (9, Some(turn)) if turn.deleted => store.undelete(std::slice::from_ref(&turn.id)).await.unwrap(),
            (9, Some(turn)) => store
                .delete(std::slice::from_ref(&turn.id), &store.library.snapshot(Occasion::BeforeChange).await.unwrap())
                .await
                .unwrap(),
            (10, Some(turn)) => {
                machines[number].forget_turn(turn).await;
                forgotten.insert(turn.id.clone());
            }
            _ => {
                // Now and then the agent has started its file again.
                (action == 11).then(|| fs::remove_file(&sessions[number].file));
                sessions[number].turn(&text, "ok");
                typed += 1;
            }
        }
    }
    let fresh = shared.machine().await;
    for machine in machines.iter().chain(&machines).chain([&fresh]) {
        machine.sync().await;
    }
    assert_eq!(fresh.turns().await.len(), typed - forgotten.len());
    for machine in &machines {
        let (turns, expected) = (machine.turns().await, fresh.turns().await);
        turns.iter().zip(&expected).for_each(|(turn, expected)| assert_eq!(turn, expected));
        assert_eq!(turns.len(), expected.len());
    }
}

#[tokio::test]
async fn the_loser_of_two_edits_is_kept_until_its_author_edits_again() {
    let shared = Shared::new();
    let [laptop, desktop] = [shared.machine().await, shared.machine().await];
    laptop.session("s1").turn("typed", "ok");
    let id = laptop.turns().await[0].id.clone();
    laptop.store.edit(&id, "prompt", Some("seen by both")).await.unwrap();
    laptop.sync().await;
    desktop.sync().await;
    for (machine, text) in [(&laptop, "from the laptop"), (&desktop, "from the desktop")] {
        machine.store.edit(&id, "prompt", Some(text)).await.unwrap();
    }
    for machine in [&laptop, &desktop, &laptop] {
        machine.sync().await;
    }
    for machine in [&laptop, &desktop] {
        let mut both =
            [machine.prompts().await, Verbatim::of(machine.store.reader()).unwrap().outvoted_edits(&id).await.unwrap()]
                .concat();
        both.sort();
        assert_eq!(both, ["from the desktop", "from the laptop"]);
    }
    let loser = if laptop.prompts().await == ["from the laptop"] { &desktop } else { &laptop };
    loser.store.edit(&id, "prompt", Some("merged")).await.unwrap();
    assert!(Verbatim::of(loser.store.reader()).unwrap().outvoted_edits(&id).await.unwrap().is_empty());
}

#[tokio::test]
async fn only_what_is_new_travels() {
    let shared = Shared::new();
    let [laptop, desktop] = [shared.machine().await, shared.machine().await];
    let mut sessions: Vec<_> = (0..20).map(|number| laptop.session(&format!("s{number}"))).collect();
    sessions.iter_mut().for_each(|session| _ = session.turn("one", "ok"));
    for machine in [&laptop, &desktop, &laptop] {
        machine.sync().await;
    }
    assert_eq!([laptop.sync().await.requests, desktop.sync().await.requests], [3, 3]);
    sessions[3].turn("two", "ok");
    assert_eq!(
        [laptop.sync().await.objects_sent, desktop.sync().await.objects_received, desktop.sync().await.objects_sent],
        [1, 1, 0]
    );
}

#[tokio::test]
async fn any_damaged_object_is_skipped_until_a_machine_that_has_it_syncs() {
    for folder in ["data", "log", "heads"] {
        let shared = Shared::new();
        let [laptop, desktop] = [shared.machine().await, shared.machine().await];
        laptop.session("s1").turn("one", "ok");
        laptop.store.bookmark(&laptop.turns().await[0].id, true).await.unwrap();
        laptop.sync().await;
        // Cut short, or sound but from another place.
        let (objects, other) = (
            shared.objects(folder),
            fs::read(&shared.objects(if folder == "log" { "heads" } else { "log" })[0]).unwrap(),
        );
        objects.iter().enumerate().for_each(|(number, path)| {
            fs::write(path, if number % 2 == 0 { &other[..] } else { &other[..99] }).unwrap()
        });
        for _ in 0..3 {
            assert_eq!(desktop.exchange(false).await.unwrap().problems.len(), objects.len(), "{folder}");
        }
        assert_eq!(Status::load(desktop.store.folder()).failures, 3);
        assert_eq!(desktop.turns().await.is_empty(), folder != "heads");
        laptop.sync().await;
        desktop.sync().await;
        assert!(desktop.turns().await[0].bookmarked && Status::load(desktop.store.folder()).failures == 0, "{folder}");
    }
}

#[tokio::test]
async fn forgetting_reaches_the_store_and_what_a_container_sends_later() {
    let shared = Shared::new();
    let [laptop, desktop, container] = [shared.machine().await, shared.machine().await, shared.machine().await];
    let push_key = Membership::load(laptop.store.folder()).unwrap().unwrap().push_key();
    let joining = Joining::look(&container.store.locations, shared.0.path().to_str().unwrap()).await.unwrap();
    joining.with_push_key(container.store.folder(), &push_key).await.unwrap();
    assert!(!fs::read_to_string(container.store.folder().join("sync.json")).unwrap().contains("AGE-SECRET"));

    laptop.session("s1").turn("use zq9xk4v7w", "ok");
    laptop.store.note(&laptop.turns().await[0].id, "it is zq9xk4v7w").await.unwrap();
    laptop.sync().await;
    desktop.sync().await;
    assert_eq!(shared.plaintext().matches("zq9xk4v7w").count(), 2);
    desktop.forget_text("zq9xk4v7w").await;
    desktop.sync().await;
    assert!(!shared.plaintext().contains("zq9xk4v7w"));

    container.session("c1").turn("echo zq9xk4v7w", "ok");
    container.store.bookmark(&container.turns().await[0].id, true).await.unwrap();
    container.sync().await;
    laptop.sync().await;
    assert_eq!(laptop.prompts().await, ["echo *********", "use *********"]);
    assert!(!shared.plaintext().contains("zq9xk4v7w") && laptop.turns().await.iter().all(|turn| !turn.bookmarked));
    assert_eq!(container.prompts().await, ["echo zq9xk4v7w"]);
}

#[tokio::test]
async fn clones_of_one_repository_are_one_project_and_turns_know_their_machine() {
    let shared = Shared::new();
    let machines = [shared.machine().await, shared.machine().await];
    for (machine, url) in machines.iter().zip(["git@git.test:team/shop.git", "https://git.test/team/shop"]) {
        session::append(
            &machine.home.path().join("shop/.git/config"),
            format!("[remote \"origin\"]\nurl = {url}\n").as_bytes(),
        );
        machine.session(machine.store.archive.machine()).turn(url, "ok");
        machine.turns().await;
    }
    machines[1].store.alias(&machines[1].turns().await[0].project, "Store").await.unwrap();
    for machine in machines.iter().chain(&machines) {
        machine.sync().await;
    }
    let projects = Verbatim::of(machines[0].store.reader()).unwrap().projects().await.unwrap();
    assert!(
        projects == Verbatim::of(machines[1].store.reader()).unwrap().projects().await.unwrap()
            && (projects[0].name.as_str(), projects[0].turns) == ("Store", 2)
    );
    let elsewhere = Filter { machine: Some(machines[1].store.archive.machine().to_owned()), ..Filter::default() };
    let turns = Verbatim::of(machines[0].store.reader()).unwrap().turns(&elsewhere, Page::ALL).await.unwrap();
    let restoration = recall_ingest::Restoration::plan(
        &Verbatim::of(machines[0].store.reader()).unwrap(),
        &Config::default(),
        &turns[0].session(),
        None,
    )
    .await
    .unwrap();
    restoration.carry_out(&machines[0].store).await.unwrap();
    assert!(turns.len() == 1 && turns[0].machine_name.is_some() && machines[0].turns().await.len() == 2);
}

#[tokio::test]
async fn a_store_that_lost_its_objects_is_filled_again_and_an_emptied_one_is_refused() {
    let shared = Shared::new();
    let laptop = shared.machine().await;
    laptop.session("s1").turn("one", "ok");
    laptop.sync().await;
    ["data", "log", "heads"].iter().for_each(|folder| fs::remove_dir_all(shared.0.path().join(folder)).unwrap());
    laptop.sync().await;
    assert!(shared.plaintext().contains("\"one\""));
    shared.objects("").iter().for_each(|object| fs::remove_file(object).unwrap());
    assert!(
        laptop.exchange(false).await.unwrap_err().to_string().contains("emptied") && laptop.prompts().await == ["one"]
    );
}

#[tokio::test]
async fn a_machine_that_goes_on_from_an_older_copy_of_itself_converges() {
    for has_lost_state in [false, true] {
        let shared = Shared::new();
        let [laptop, desktop] = [shared.machine().await, shared.machine().await];
        let (mut session, state) = (laptop.session("s1"), laptop.store.folder().state("sync.json"));
        session.turn("one", "ok");
        laptop.sync().await;
        let archived = laptop.store.archive.path(&laptop.store.archive.files().unwrap()[0].0);
        let earlier = [archived, session.file.clone(), state.clone()].map(|file| (fs::read(&file).unwrap(), file));
        for text in ["two", "three"] {
            session.turn(text, "ok");
            laptop.sync().await;
        }
        desktop.sync().await;

        earlier.iter().for_each(|(bytes, file)| fs::write(file, bytes).unwrap());
        has_lost_state.then(|| fs::remove_file(&state).unwrap());
        session.turn("resumed", "ok");
        laptop.turns().await;
        fs::remove_file(&session.file).unwrap();
        for machine in [&laptop, &desktop, &shared.machine().await] {
            machine.sync().await;
            assert_eq!(machine.prompts().await, ["one", "resumed", "three", "two"]);
        }
    }
}

#[tokio::test]
async fn containers_made_from_one_image_do_not_write_over_each_other() {
    let shared = Shared::new();
    let [laptop, container] = [shared.machine().await, shared.machine().await];
    let push_key = Membership::load(laptop.store.folder()).unwrap().unwrap().push_key();
    let joining = Joining::look(&container.store.locations, shared.0.path().to_str().unwrap()).await.unwrap();
    joining.with_push_key(container.store.folder(), &push_key).await.unwrap();
    container.session("image").turn("built", "ok");
    container.sync().await;

    let state = container.store.folder().state("sync.json");
    let image = fs::read(&state).unwrap();
    for job in ["job 1", "job 2", "job 3"] {
        container.session(job).turn(job, "ok");
        container.sync().await;
        fs::write(&state, &image).unwrap();
        laptop.sync().await;
    }
    assert_eq!(laptop.prompts().await, ["built", "job 1", "job 2", "job 3"]);
}

#[tokio::test]
async fn a_damaged_membership_counts_as_a_failure() {
    let laptop = Shared::new().machine().await;
    fs::write(laptop.store.folder().join("sync.json"), "{").unwrap();
    assert!(laptop.exchange(false).await.is_err() && Status::load(laptop.store.folder()).failures == 1);
}

#[tokio::test]
async fn forgetting_a_turn_spares_its_repeat_that_had_not_arrived() {
    let shared = Shared::new();
    let [laptop, desktop] = [shared.machine().await, shared.machine().await];
    let mut session = laptop.session("s1");
    session.turn("start", "ok").turn("go on", "first");
    laptop.sync().await;
    desktop.sync().await;
    session.turn("go on", "second");
    desktop.forget_turn(&desktop.turns().await[0]).await;
    for machine in [&desktop, &laptop, &desktop] {
        machine.sync().await;
    }
    assert_eq!(desktop.prompts().await, ["go on", "start"]);
}
