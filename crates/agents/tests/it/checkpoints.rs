//! A parse that goes on from a checkpoint gives what a whole parse gives.

use std::{fs, path::Path};

use proptest::{prelude::*, sample::Index};
use recall_agents::{Checkpoint, Head, Parsed, Stretch, parse};
use recall_model::{Agent, Turn};

type Turns = Vec<(Head, Turn)>;

fn parse_from(agent: Agent, bytes: &[u8], from: Option<&Checkpoint>) -> (Turns, Parsed, Option<Checkpoint>) {
    let input = &bytes[from.map_or(0, Checkpoint::offset) as usize..];
    let stretch = Stretch { agent, path: "s1.jsonl", from, input, length: bytes.len() as u64, wants_checkpoint: true };
    let mut turns = Vec::new();
    let (parsed, next) = stretch.parse(&mut |_, _| {}, &mut |head, turn| turns.push((head.clone(), turn))).unwrap();
    (turns, parsed, next)
}

/// Lets the transcript grow to each of `ends` in turn. Returns how often it went on from a checkpoint.
#[track_caller]
pub fn check_growth(agent: Agent, bytes: &[u8], ends: impl IntoIterator<Item = usize>) -> usize {
    let mut turns = Turns::new();
    let mut checkpoint: Option<Checkpoint> = None;
    let mut resumed = 0;
    for end in ends {
        let open =
            checkpoint.as_ref().and_then(|from| turns.iter().position(|(_, turn)| turn.prompt.id == from.open_turn));
        turns.truncate(open.unwrap_or(0));
        resumed += usize::from(checkpoint.is_some());

        let (later_turns, parsed, next) = parse_from(agent, &bytes[..end], checkpoint.as_ref());
        turns.extend(later_turns);
        checkpoint = next.or(checkpoint);

        let mut whole = Turns::new();
        let parsed_whole = parse(agent, "s1.jsonl", &bytes[..end], &mut |head, turn| whole.push((head.clone(), turn)));
        assert_eq!(turns, whole, "at byte {end}");
        assert_eq!(parsed, parsed_whole.unwrap(), "at byte {end}");
    }
    resumed
}

pub fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    (1..=bytes.len()).filter(|end| bytes[end - 1] == b'\n')
}

/// Every line of the demo's transcripts of one agent, which hold forks, rewinds, subagents and usage.
fn demo_lines(folder: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            lines.extend(demo_lines(&path));
        } else {
            lines.extend(fs::read_to_string(path).unwrap().lines().map(|line| format!("{line}\n")));
        }
    }
    lines
}

fn demo(agent: Agent) -> Vec<String> {
    let folder = match agent {
        Agent::Claude => "claude/projects",
        Agent::Codex => "codex/sessions",
        _ => "pi/agent/sessions",
    };
    let lines = demo_lines(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../server/demo").join(folder));
    let with_dates = |line: String| {
        (0..28).fold(line, |line, days| line.replace(&format!("@DAY-{days}@"), &format!("2026-03-{:02}", 28 - days)))
    };
    lines.into_iter().map(with_dates).collect()
}

#[test]
fn most_growth_goes_on_from_a_checkpoint() {
    for agent in [Agent::Claude, Agent::Codex, Agent::Pi] {
        let lines = demo(agent);
        let bytes = lines.concat().into_bytes();

        assert!(check_growth(agent, &bytes, line_ends(&bytes)) > lines.len() / 2, "{agent}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Lines come in any order, repeat, and are torn.
    #[test]
    fn a_resumed_parse_equals_a_whole_one(
        agent in prop::sample::select(&[Agent::Claude, Agent::Codex, Agent::Pi][..]),
        picks in prop::collection::vec((any::<Index>(), prop::option::weighted(0.1, any::<Index>())), 1..60),
        cuts in prop::collection::vec(any::<Index>(), 1..8),
    ) {
        let lines = demo(agent);
        let mut bytes = Vec::new();
        for (line, tear) in picks {
            let line = line.get(&lines).as_bytes();
            bytes.extend(&line[..tear.map_or(line.len(), |tear| tear.index(line.len()))]);
        }
        let mut ends: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len() + 1)).collect();
        ends.push(bytes.len());
        ends.sort();

        check_growth(agent, &bytes, ends);
    }
}
