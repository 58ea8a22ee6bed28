//! Three machines take random steps while their store and their libraries are damaged.
//!
//! `RECALL_SEEDS=0..1000` runs those seeds in place of the usual few.

use std::{collections::BTreeSet, fs, ops::Range};

use fastrand::Rng;
use recall_model::TurnId;

use crate::{
    session::Session,
    world::{Machine, Shared, StoreCopy, block_on},
};

const MACHINES: usize = 3;
const STEPS: usize = 40;

#[derive(Clone, Copy, Debug)]
enum Step {
    Type,
    Tag,
    ForgetTurn,
    ForgetText,
    Sync,
    Repair,
    CopyStore,
    RollBackStore,
    EmptyObjects,
    CopyLibrary,
    PutBackLibrary,
}

/// Each with how often it is drawn.
const WEIGHTS: [(Step, usize); 11] = [
    (Step::Type, 7),
    (Step::Tag, 6),
    (Step::ForgetTurn, 1),
    (Step::ForgetText, 1),
    (Step::Sync, 12),
    (Step::Repair, 2),
    (Step::CopyStore, 2),
    (Step::RollBackStore, 2),
    (Step::EmptyObjects, 3),
    (Step::CopyLibrary, 2),
    (Step::PutBackLibrary, 2),
];

/// A turn that a machine has, or one tag on it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Holding {
    turn: TurnId,
    tag: Option<String>,
}

struct Simulation {
    random: Rng,
    shared: Shared,
    store_copies: Vec<StoreCopy>,
    machines: Vec<Machine>,
    sessions: Vec<Session>,
    forgotten_turns: BTreeSet<TurnId>,
    forgotten_texts: BTreeSet<String>,
}

#[test]
fn three_machines_converge_after_any_damage() {
    for seed in seeds() {
        println!("seed {seed}");
        block_on(simulate(seed));
    }
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("RECALL_SEEDS") else { return 0..6 };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

async fn simulate(seed: u64) {
    let mut world = Simulation::start(seed).await;
    world.take_random_steps().await;
    let expected = world.what_must_survive().await;

    for _ in 0..2 {
        for machine in &world.machines {
            machine.exchange(false).await.unwrap();
        }
    }
    let fresh = world.shared.machine().await;
    fresh.exchange(false).await.unwrap();

    // There may be more, since the store can still have a tag that its machine lost.
    let held = holdings(&fresh).await;
    let lost: Vec<_> = expected.difference(&held).collect();
    assert!(lost.is_empty(), "these are lost: {lost:?}");
    for holding in &held {
        assert!(!world.forgotten_turns.contains(&holding.turn), "a forgotten turn is back");
    }

    let turns = fresh.turns().await;
    for machine in &world.machines {
        assert_eq!(machine.turns().await, turns);
    }

    let readable = format!("{turns:?}{}", world.shared.plaintext());
    for text in &world.forgotten_texts {
        assert!(!readable.contains(text), "{text} is back");
    }
}

/// Each turn alone, and with each of its tags.
async fn holdings(machine: &Machine) -> BTreeSet<Holding> {
    let mut held = BTreeSet::new();
    for turn in machine.turns().await {
        for tag in turn.tags {
            held.insert(Holding { turn: turn.id.clone(), tag: Some(tag) });
        }
        held.insert(Holding { turn: turn.id, tag: None });
    }
    held
}

impl Simulation {
    async fn start(seed: u64) -> Self {
        let shared = Shared::new();
        let mut machines = Vec::new();
        let mut sessions = Vec::new();
        for number in 0..MACHINES {
            let machine = shared.machine().await;
            machine.copy_library().await;
            machine.sync().await;
            sessions.push(machine.session(&format!("s{number}")));
            machines.push(machine);
        }

        Self {
            random: Rng::with_seed(seed),
            store_copies: vec![shared.copy()],
            shared,
            machines,
            sessions,
            forgotten_turns: BTreeSet::new(),
            forgotten_texts: BTreeSet::new(),
        }
    }

    async fn take_random_steps(&mut self) {
        let steps: Vec<Step> = WEIGHTS.iter().flat_map(|(step, weight)| vec![*step; *weight]).collect();

        let mut story = Vec::new();
        for number in 0..STEPS {
            let step = *self.random.choice(&steps).unwrap();
            let machine = self.random.usize(..MACHINES);
            story.push(format!("{machine}:{step:?}"));
            self.take(step, machine, number).await;
        }
        println!("{}", story.join(" "));
    }

    /// What any machine has, less the turns that were forgotten.
    async fn what_must_survive(&self) -> BTreeSet<Holding> {
        let mut held = BTreeSet::new();
        for machine in &self.machines {
            held.extend(holdings(machine).await);
        }
        held.retain(|holding| !self.forgotten_turns.contains(&holding.turn));
        held
    }

    async fn take(&mut self, step: Step, which: usize, number: usize) {
        let machine = &self.machines[which];
        match step {
            Step::Type => {
                self.sessions[which].turn(&format!("word-{number:02}-typed"), "ok");
            }
            Step::Tag | Step::ForgetTurn | Step::ForgetText => self.change_a_turn(step, which, number).await,
            Step::Sync => {
                machine.exchange(false).await.unwrap();
            }
            Step::Repair => {
                machine.exchange(true).await.unwrap();
            }
            Step::CopyStore => self.store_copies.push(self.shared.copy()),
            Step::RollBackStore => {
                let copy = self.random.choice(&self.store_copies).unwrap();
                self.shared.roll_back_to(copy);
            }
            Step::EmptyObjects => {
                let one_in = self.random.usize(1..6);
                for object in self.shared.objects("") {
                    if self.random.usize(..one_in) == 0 {
                        fs::write(object, "").unwrap();
                    }
                }
            }
            Step::CopyLibrary => machine.copy_library().await,
            Step::PutBackLibrary => {
                let machine = self.machines.remove(which).put_back_library().await;
                self.machines.insert(which, machine);
            }
        }
    }

    async fn change_a_turn(&mut self, step: Step, which: usize, number: usize) {
        let machine = &self.machines[which];
        let mut turns = machine.turns().await;
        turns.sort_by(|a, b| a.id.cmp(&b.id));
        let Some(turn) = self.random.choice(&turns) else { return };

        let is_masked = turn.prompt.starts_with('*');
        match step {
            Step::Tag => {
                machine.store.tag(&turn.id, &[format!("tag{number}")], true).await.unwrap();
                return;
            }
            Step::ForgetText if !is_masked => machine.forget_text(&turn.prompt).await,
            _ => {
                machine.forget_turn(turn).await;
                self.forgotten_turns.insert(turn.id.clone());
            }
        }
        if !is_masked {
            self.forgotten_texts.insert(turn.prompt.clone());
        }
    }
}
