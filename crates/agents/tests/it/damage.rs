use std::io::{BufReader, Read};

use proptest::prelude::*;
use recall_agents::{MAX_INDEXED_BYTES, MAX_LINE_BYTES, parse};
use recall_model::Agent;
use serde_json::json;

use crate::{
    claude::{record, reply, user},
    jsonl, read,
};

fn prompts(bytes: impl AsRef<[u8]>) -> (Vec<String>, u64, u64) {
    let (turns, parsed) = read(Agent::Claude, "s1.jsonl", bytes.as_ref());
    (turns.into_iter().map(|turn| turn.prompt.text).collect(), parsed.account.damaged, parsed.account.unknown)
}

fn sample() -> String {
    jsonl(&[user("1", "one 한글"), reply("2", "a"), user("3", "two"), reply("4", "b\n\"c\""), user("5", "three")])
}

#[test]
fn a_bom_nuls_and_glued_records_cost_nothing() {
    let text = format!("\u{feff}{}\0\0\r\n\0\0\n{}{}\n", user("1", "one"), user("2", "two"), user("3", "three"));
    assert_eq!(prompts(text), (vec!["one".into(), "two".into(), "three".into()], 0, 0));
}

#[test]
fn a_torn_record_costs_itself_and_yields_no_nested_one() {
    let torn = json!({ "type": "progress", "data": user("9", "nested"), "more": "text" }).to_string();
    assert_eq!(prompts(format!("{}{}\n", &torn[..torn.len() - 4], user("1", "one"))), (vec!["one".into()], 1, 0));
}

#[test]
fn odd_text_types_and_depth_keep_the_record() {
    let odd =
        record("user", "1", json!("SURROGATE BYTE"), json!({ "cwd": 5, "origin": [], "deep": "DEEP" })).to_string();
    let odd = odd.replace("SURROGATE", "\\ud83d").replace("\"DEEP\"", &("[".repeat(100_000) + &"]".repeat(100_000)));
    let (before, after) = odd.split_once("BYTE").unwrap();
    let bytes = [before.as_bytes(), b"\xff", after.as_bytes(), b"\n{\"type\": \"novel\"}\n"].concat();
    assert_eq!(prompts(bytes), (vec!["\u{fffd} ?".into()], 0, 1));
}

#[test]
fn past_the_limits_a_line_is_skipped_and_a_turn_is_clipped() {
    let after = jsonl(&[user("1", "next"), reply("2", &"x".repeat(MAX_INDEXED_BYTES + 1))]);
    let input = std::io::repeat(b'x').take(MAX_LINE_BYTES + 5).chain(&b"\n"[..]).chain(after.as_bytes());
    let mut turns = Vec::new();
    let account =
        parse(Agent::Claude, "s.jsonl", BufReader::new(input), &mut |_, turn| turns.push(turn)).unwrap().account;
    assert_eq!((account.oversized, account.clipped_turns), (1, 1));
    assert_eq!((turns[0].span.start, turns[0].segments[0].body.len()), (MAX_LINE_BYTES + 6, MAX_INDEXED_BYTES));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_prefix_gives_a_prefix_of_the_prompts(length in 0..sample().len()) {
        prop_assert!(prompts(sample()).0.starts_with(&prompts(&sample().as_bytes()[..length]).0));
    }

    #[test]
    fn one_wrong_byte_costs_one_line_at_most(at in 0..sample().len(), byte: u8) {
        let mut bytes = sample().into_bytes();
        bytes[at] = byte;
        prop_assert!(prompts(bytes).0.len() >= 2);
    }
}
