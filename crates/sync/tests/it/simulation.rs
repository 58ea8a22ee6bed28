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
    let steps: Vec<Step> = WEIGHTS.iter().flat_map(|(step, weight)| vec![*step; *weight]).collect();
    let mut story = Vec::new();
    for number in 0..STEPS {
        let (step, machine) = (*world.random.choice(&steps).unwrap(), world.random.usize(..3));
        story.push(format!("{machine}:{step:?}"));
        world.take(step, machine, number).await;
    }
    println!("{}", story.join(" "));

    let mut expected = BTreeSet::new();
    for machine in &world.machines {
        expected.extend(holdings(machine).await);
    }
    expected.retain(|(turn, _)| !world.forgotten_turns.contains(turn));
    for machine in world.machines.iter().chain(&world.machines) {
        machine.exchange(false).await.unwrap();
    }
    let fresh = world.shared.machine().await;
    fresh.exchange(false).await.unwrap();

    // There may be more, since the store can still have a tag that its machine lost.
    let held = holdings(&fresh).await;
    assert_eq!(Vec::from_iter(expected.difference(&held)), [] as [&(TurnId, Option<String>); 0], "these are lost");
    assert!(held.iter().all(|(turn, _)| !world.forgotten_turns.contains(turn)), "a forgotten turn is back");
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
async fn holdings(machine: &Machine) -> BTreeSet<(TurnId, Option<String>)> {
    let mut held = BTreeSet::new();
    for turn in machine.turns().await {
        held.extend(turn.tags.into_iter().map(|tag| (turn.id.clone(), Some(tag))));
        held.insert((turn.id, None));
    }
    held
}

impl Simulation {
    async fn start(seed: u64) -> Self {
        let shared = Shared::new();
        let mut machines = Vec::new();
        let mut sessions = Vec::new();
        for number in 0..3 {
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

    async fn take(&mut self, step: Step, which: usize, number: usize) {
        let machine = &self.machines[which];
        match step {
            Step::Type => _ = self.sessions[which].turn(&format!("word-{number:02}-typed"), "ok"),
            Step::Tag | Step::ForgetTurn | Step::ForgetText => self.change_a_turn(step, which, number).await,
            Step::Sync => _ = machine.exchange(false).await.unwrap(),
            Step::Repair => _ = machine.exchange(true).await.unwrap(),
            Step::CopyStore => self.store_copies.push(self.shared.copy()),
            Step::RollBackStore => self.shared.roll_back_to(self.random.choice(&self.store_copies).unwrap()),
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
            Step::Tag => return machine.store.tag(&turn.id, &[format!("tag{number}")], true).await.unwrap(),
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
