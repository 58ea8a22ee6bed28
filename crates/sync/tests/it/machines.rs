//! Machines that share a store come to agree, and send no more than they must.

use std::{collections::HashSet, fs, slice};

use proptest::prelude::*;
use recall_config::Config;
use recall_ingest::Restoration;
use recall_model::{Filter, TurnId, TurnSummary};
use recall_store::{
    Page,
    library::{ChangeRow, Occasion, Rows},
};
use recall_sync::{Joining, Membership, Status};

use crate::{
    session::{self, Session},
    world::{Machine, SavedFiles, Shared, block_on},
};

const SECRET: &str = "zq9xk4v7w";

#[derive(Clone, Copy, Debug)]
enum Action {
    Sync,
    Tag,
    Bookmark,
    Note,
    Edit,
    Alias,
    DeleteOrUndelete,
    Forget,
    /// The agent has started its file again.
    TypeInNewFile,
    Type,
}

/// An action that is listed more often is drawn more often.
const ACTIONS: [Action; 14] = [
    Action::Sync,
    Action::Sync,
    Action::Sync,
    Action::Sync,
    Action::Tag,
    Action::Bookmark,
    Action::Note,
    Action::Edit,
    Action::Alias,
    Action::DeleteOrUndelete,
    Action::Forget,
    Action::TypeInNewFile,
    Action::Type,
    Action::Type,
];

#[derive(Debug)]
struct Step {
    machine: usize,
    action: Action,
    /// Counted from the end of the machine's turns. If there is no such turn to change, the step types one.
    turn: usize,
}

/// What the steps so far have done to the number of turns.
#[derive(Default)]
struct Tally {
    typed: usize,
    forgotten: HashSet<TurnId>,
}

fn any_step() -> impl Strategy<Value = Step> {
    let numbers = (0..3_usize, 0..ACTIONS.len() as u8, 0..4_usize);
    numbers.prop_map(|(machine, action, turn)| Step { machine, action: ACTIONS[usize::from(action)], turn })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    })]

    #[test]
    fn three_machines_converge_whatever_the_order_and_the_clocks(steps in prop::collection::vec(any_step(), 40..60)) {
        block_on(converge(steps));
    }
}

async fn converge(steps: Vec<Step>) {
    let shared = Shared::new();
    let machines = [shared.machine().await, shared.machine().await, shared.machine().await];
    let mut sessions: Vec<_> =
        machines.iter().enumerate().map(|(number, machine)| machine.session(&format!("s{number}"))).collect();
    put_clock_years_ahead(&machines[0]).await;

    let mut tally = Tally::default();
    for (number, step) in steps.iter().enumerate() {
        let text = format!("text {number}");
        take(step, &machines[step.machine], &mut sessions[step.machine], &text, &mut tally).await;
    }

    let fresh = shared.machine().await;
    sync_all_twice(&machines).await;
    fresh.sync().await;

    assert_eq!(fresh.turns().await.len(), tally.typed - tally.forgotten.len());
    for machine in &machines {
        let turns = machine.turns().await;
        let expected = fresh.turns().await;
        for (turn, expected) in turns.iter().zip(&expected) {
            assert_eq!(turn, expected);
        }
        assert_eq!(turns.len(), expected.len());
    }
}

async fn put_clock_years_ahead(machine: &Machine) {
    let ahead = ChangeRow {
        machine: "f".into(),
        clock: 4_000_000_000_000 << 16,
        kind: "later".into(),
        subject: String::new(),
        name: String::new(),
        value: None,
        replaces: None,
    };
    machine.store.library.add_rows(&Rows { changes: vec![ahead], ..Rows::default() }).await.unwrap();
}

async fn take(step: &Step, machine: &Machine, session: &mut Session, text: &str, tally: &mut Tally) {
    let store = &machine.store;
    let turns = machine.turns().await;
    let chosen = turns.iter().rev().nth(step.turn);

    match (step.action, chosen) {
        (Action::Sync, _) => {
            machine.sync().await;
        }
        (Action::Tag, Some(turn)) => store.tag(&turn.id, &["a".to_owned()], turn.tags.is_empty()).await.unwrap(),
        (Action::Bookmark, Some(turn)) => store.bookmark(&turn.id, !turn.bookmarked).await.unwrap(),
        (Action::Note, Some(turn)) => store.note(&turn.id, text).await.unwrap(),
        (Action::Edit, Some(turn)) => store.edit(&turn.id, "prompt", Some(text)).await.unwrap(),
        (Action::Alias, Some(turn)) => store.alias(&turn.project, text).await.unwrap(),
        (Action::DeleteOrUndelete, Some(turn)) => delete_or_undelete(machine, turn).await,
        (Action::Forget, Some(turn)) => {
            machine.forget_turn(turn).await;
            tally.forgotten.insert(turn.id.clone());
        }
        _ => {
            if matches!(step.action, Action::TypeInNewFile) {
                // There is no file yet if nothing has been typed.
                let _ = fs::remove_file(&session.file);
            }
            session.turn(text, "ok");
            tally.typed += 1;
        }
    }
}

async fn delete_or_undelete(machine: &Machine, turn: &TurnSummary) {
    let ids = slice::from_ref(&turn.id);
    if turn.deleted {
        machine.store.undelete(ids).await.unwrap();
    } else {
        let snapshot = machine.store.library.snapshot(Occasion::BeforeChange).await.unwrap();
        machine.store.delete(ids, &snapshot).await.unwrap();
    }
}

/// The second round brings the first machine what the last one sent.
async fn sync_all_twice(machines: &[Machine]) {
    for _ in 0..2 {
        for machine in machines {
            machine.sync().await;
        }
    }
}

async fn join_with_push_key(shared: &Shared, container: &Machine, member: &Machine) {
    let push_key = Membership::load(member.store.folder()).unwrap().unwrap().push_key();
    let joining = Joining::look(&container.store.locations, shared.0.path().to_str().unwrap()).await.unwrap();
    joining.with_push_key(container.store.folder(), &push_key).await.unwrap();
}

#[tokio::test]
async fn the_loser_of_two_edits_is_kept_until_its_author_edits_again() {
    let shared = Shared::new();
    let laptop = shared.machine().await;
    let desktop = shared.machine().await;
    laptop.session("s1").turn("typed", "ok");
    let id = laptop.turns().await[0].id.clone();
    laptop.store.edit(&id, "prompt", Some("seen by both")).await.unwrap();
    laptop.sync().await;
    desktop.sync().await;

    laptop.store.edit(&id, "prompt", Some("from the laptop")).await.unwrap();
    desktop.store.edit(&id, "prompt", Some("from the desktop")).await.unwrap();
    for machine in [&laptop, &desktop, &laptop] {
        machine.sync().await;
    }
    for machine in [&laptop, &desktop] {
        let mut both = machine.prompts().await;
        both.extend(machine.history().outvoted_edits(&id).await.unwrap());
        both.sort();
        assert_eq!(both, ["from the desktop", "from the laptop"]);
    }

    let loser = if laptop.prompts().await == ["from the laptop"] { &desktop } else { &laptop };
    loser.store.edit(&id, "prompt", Some("merged")).await.unwrap();
    assert!(loser.history().outvoted_edits(&id).await.unwrap().is_empty());
}

#[tokio::test]
async fn only_what_is_new_travels() {
    let shared = Shared::new();
    let laptop = shared.machine().await;
    let desktop = shared.machine().await;
    let mut sessions: Vec<_> = (0..20).map(|number| laptop.session(&format!("s{number}"))).collect();
    for session in &mut sessions {
        session.turn("one", "ok");
    }
    for machine in [&laptop, &desktop, &laptop] {
        machine.sync().await;
    }

    assert_eq!(laptop.sync().await.requests, 3);
    assert_eq!(desktop.sync().await.requests, 3);

    sessions[3].turn("two", "ok");
    assert_eq!(laptop.sync().await.objects_sent, 1);
    assert_eq!(desktop.sync().await.objects_received, 1);
    assert_eq!(desktop.sync().await.objects_sent, 0);
}

#[tokio::test]
async fn any_damaged_object_is_skipped_until_a_machine_that_has_it_syncs() {
    for folder in ["data", "log", "heads"] {
        let shared = Shared::new();
        let laptop = shared.machine().await;
        let desktop = shared.machine().await;
        laptop.session("s1").turn("one", "ok");
        let turns = laptop.turns().await;
        laptop.store.bookmark(&turns[0].id, true).await.unwrap();
        laptop.sync().await;

        // Cut short, or sound but from another place.
        let objects = shared.objects(folder);
        let other_folder = if folder == "log" { "heads" } else { "log" };
        let other = fs::read(&shared.objects(other_folder)[0]).unwrap();
        for (number, path) in objects.iter().enumerate() {
            let damaged = if number % 2 == 0 { &other[..] } else { &other[..99] };
            fs::write(path, damaged).unwrap();
        }

        for _ in 0..3 {
            let report = desktop.exchange(false).await.unwrap();
            assert_eq!(report.problems.len(), objects.len(), "{folder}");
        }
        assert_eq!(Status::load(desktop.store.folder()).failures, 3);
        assert_eq!(desktop.turns().await.is_empty(), folder != "heads");

        laptop.sync().await;
        desktop.sync().await;
        assert!(desktop.turns().await[0].bookmarked, "{folder}");
        assert_eq!(Status::load(desktop.store.folder()).failures, 0, "{folder}");
    }
}

#[tokio::test]
async fn forgetting_reaches_the_store_and_what_a_container_sends_later() {
    let shared = Shared::new();
    let laptop = shared.machine().await;
    let desktop = shared.machine().await;
    let container = shared.machine().await;
    join_with_push_key(&shared, &container, &laptop).await;
    let membership = fs::read_to_string(container.store.folder().join("sync.json")).unwrap();
    assert!(!membership.contains("AGE-SECRET"));

    laptop.session("s1").turn(&format!("use {SECRET}"), "ok");
    let turns = laptop.turns().await;
    laptop.store.note(&turns[0].id, &format!("it is {SECRET}")).await.unwrap();
    laptop.sync().await;
    desktop.sync().await;
    assert_eq!(shared.plaintext().matches(SECRET).count(), 2);

    desktop.forget_text(SECRET).await;
    desktop.sync().await;
    assert!(!shared.plaintext().contains(SECRET));

    container.session("c1").turn(&format!("echo {SECRET}"), "ok");
    let turns = container.turns().await;
    container.store.bookmark(&turns[0].id, true).await.unwrap();
    container.sync().await;
    laptop.sync().await;
    assert_eq!(laptop.prompts().await, ["echo *********", "use *********"]);
    assert!(!shared.plaintext().contains(SECRET));
    assert!(laptop.turns().await.iter().all(|turn| !turn.bookmarked));
    assert_eq!(container.prompts().await, [format!("echo {SECRET}")]);
}

#[tokio::test]
async fn clones_of_one_repository_are_one_project_and_turns_know_their_machine() {
    let shared = Shared::new();
    let machines = [shared.machine().await, shared.machine().await];
    let [laptop, desktop] = &machines;
    for (machine, url) in [(laptop, "git@git.test:team/shop.git"), (desktop, "https://git.test/team/shop")] {
        let git_config = format!("[remote \"origin\"]\nurl = {url}\n");
        session::append(&machine.home.path().join("shop/.git/config"), git_config.as_bytes());
        machine.session(machine.store.archive.machine()).turn(url, "ok");
        machine.turns().await;
    }
    let turns = desktop.turns().await;
    desktop.store.alias(&turns[0].project, "Store").await.unwrap();

    sync_all_twice(&machines).await;

    let projects = laptop.history().projects().await.unwrap();
    assert_eq!(projects, desktop.history().projects().await.unwrap());
    assert_eq!(projects[0].name, "Store");
    assert_eq!(projects[0].turns, 2);

    let elsewhere = Filter { machine: Some(desktop.store.archive.machine().to_owned()), ..Filter::default() };
    let turns = laptop.history().turns(&elsewhere, Page::ALL).await.unwrap();
    assert_eq!(turns.len(), 1);
    assert!(turns[0].machine_name.is_some());

    let restoration =
        Restoration::plan(&laptop.history(), &Config::default(), &turns[0].session(), None).await.unwrap();
    restoration.carry_out(&laptop.store, &turns[0].session()).await.unwrap();
    assert_eq!(laptop.turns().await.len(), 2);
}

#[tokio::test]
async fn a_store_that_lost_its_objects_is_filled_again_and_an_emptied_one_is_refused() {
    let shared = Shared::new();
    let laptop = shared.machine().await;
    laptop.session("s1").turn("one", "ok");
    laptop.sync().await;

    for folder in ["data", "log", "heads"] {
        fs::remove_dir_all(shared.0.path().join(folder)).unwrap();
    }
    laptop.sync().await;
    assert!(shared.plaintext().contains("\"one\""));

    for object in shared.objects("") {
        fs::remove_file(object).unwrap();
    }
    let error = laptop.exchange(false).await.unwrap_err();
    assert!(error.to_string().contains("emptied"));
    assert_eq!(laptop.prompts().await, ["one"]);
}

#[tokio::test]
async fn a_machine_that_goes_on_from_an_older_copy_of_itself_converges() {
    for has_lost_state in [false, true] {
        let shared = Shared::new();
        let laptop = shared.machine().await;
        let desktop = shared.machine().await;
        let mut session = laptop.session("s1");
        session.turn("one", "ok");
        laptop.sync().await;

        let earlier = SavedFiles::of(&laptop, &session);
        for text in ["two", "three"] {
            session.turn(text, "ok");
            laptop.sync().await;
        }
        desktop.sync().await;

        earlier.put_back();
        if has_lost_state {
            fs::remove_file(laptop.store.folder().state("sync.json")).unwrap();
        }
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
    let laptop = shared.machine().await;
    let container = shared.machine().await;
    join_with_push_key(&shared, &container, &laptop).await;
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

    assert!(laptop.exchange(false).await.is_err());
    assert_eq!(Status::load(laptop.store.folder()).failures, 1);
}

#[tokio::test]
async fn forgetting_a_turn_spares_its_repeat_that_had_not_arrived() {
    let shared = Shared::new();
    let laptop = shared.machine().await;
    let desktop = shared.machine().await;
    let mut session = laptop.session("s1");
    session.turn("start", "ok").turn("go on", "first");
    laptop.sync().await;
    desktop.sync().await;

    session.turn("go on", "second");
    let turns = desktop.turns().await;
    desktop.forget_turn(&turns[0]).await;
    for machine in [&desktop, &laptop, &desktop] {
        machine.sync().await;
    }

    assert_eq!(desktop.prompts().await, ["go on", "start"]);
}
