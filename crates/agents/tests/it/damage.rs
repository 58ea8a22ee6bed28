//! Damage to a transcript costs as little of it as possible.

use std::io::{BufReader, Read};

use proptest::prelude::*;
use recall_agents::{MAX_INDEXED_BYTES, MAX_LINE_BYTES, parse};
use recall_model::Agent;
use serde_json::json;

use crate::{
    claude::{record, reply, user},
    jsonl, read,
};

/// The prompts that could be read, and the counts of what could not.
struct Salvage {
    prompts: Vec<String>,
    damaged: u64,
    unknown: u64,
}

fn salvage(bytes: impl AsRef<[u8]>) -> Salvage {
    let (turns, parsed) = read(Agent::Claude, "s1.jsonl", bytes.as_ref());
    let prompts = turns.into_iter().map(|turn| turn.prompt.text).collect();
    Salvage { prompts, damaged: parsed.account.damaged, unknown: parsed.account.unknown }
}

fn sample() -> String {
    jsonl(&[user("1", "one 한글"), reply("2", "a"), user("3", "two"), reply("4", "b\n\"c\""), user("5", "three")])
}

#[test]
fn a_bom_nuls_and_glued_records_cost_nothing() {
    let text = format!("\u{feff}{}\0\0\r\n\0\0\n{}{}\n", user("1", "one"), user("2", "two"), user("3", "three"));

    let found = salvage(text);

    assert_eq!(found.prompts, ["one", "two", "three"]);
    assert_eq!(found.damaged, 0);
    assert_eq!(found.unknown, 0);
}

#[test]
fn a_torn_record_costs_itself_and_yields_no_nested_one() {
    let whole = json!({ "type": "progress", "data": user("9", "nested"), "more": "text" }).to_string();
    let torn = &whole[..whole.len() - 4];

    let found = salvage(format!("{torn}{}\n", user("1", "one")));

    assert_eq!(found.prompts, ["one"]);
    assert_eq!(found.damaged, 1);
    assert_eq!(found.unknown, 0);
}

#[test]
fn odd_text_types_and_depth_keep_the_record() {
    // The capitals stand for what `json!` cannot write: half a surrogate pair, invalid UTF-8 and deep nesting.
    let template = record("user", "1", json!("SURROGATE BYTE"), json!({ "cwd": 5, "origin": [], "deep": "DEEP" }));
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let odd = template.to_string().replace("SURROGATE", "\\ud83d").replace("\"DEEP\"", &deep);
    let (before, after) = odd.split_once("BYTE").unwrap();
    let bytes = [before.as_bytes(), b"\xff", after.as_bytes(), b"\n{\"type\": \"novel\"}\n"].concat();

    let found = salvage(bytes);

    assert_eq!(found.prompts, ["\u{fffd} ?"]);
    assert_eq!(found.damaged, 0);
    assert_eq!(found.unknown, 1);
}

#[test]
fn past_the_limits_a_line_is_skipped_and_a_turn_is_clipped() {
    let after = jsonl(&[user("1", "next"), reply("2", &"x".repeat(MAX_INDEXED_BYTES + 1))]);
    let long_line = std::io::repeat(b'x').take(MAX_LINE_BYTES + 5).chain(&b"\n"[..]);
    let input = BufReader::new(long_line.chain(after.as_bytes()));

    let mut turns = Vec::new();
    let parsed = parse(Agent::Claude, "s.jsonl", input, &mut |_, turn| turns.push(turn)).unwrap();

    assert_eq!(parsed.account.oversized, 1);
    assert_eq!(parsed.account.clipped_turns, 1);
    assert_eq!(turns[0].span.start, MAX_LINE_BYTES + 6);
    assert_eq!(turns[0].segments[0].body.len(), MAX_INDEXED_BYTES);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_prefix_gives_a_prefix_of_the_prompts(length in 0..sample().len()) {
        let whole = salvage(sample());
        let prefix = salvage(&sample().as_bytes()[..length]);

        prop_assert!(whole.prompts.starts_with(&prefix.prompts));
    }

    #[test]
    fn one_wrong_byte_costs_one_line_at_most(at in 0..sample().len(), byte: u8) {
        let mut bytes = sample().into_bytes();
        bytes[at] = byte;

        prop_assert!(salvage(bytes).prompts.len() >= 2);
    }
}
