//! Small transcripts of each agent, read and compared with an outline of their turns.
#![cfg(test)]

mod checkpoints;
mod claude;
mod claude_prompts;
mod codex;
mod codex_prompts;
mod damage;
mod exit_status;
mod history;
mod pi;
mod shell_calls;

use recall_agents::{Parsed, parse, read_span};
use recall_model::{Agent, Segment, SegmentKind, Turn};
use serde_json::Value;

fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Parses as a sweep does, then reads each turn's span as the reader does.
fn read(agent: Agent, path: &str, bytes: &[u8]) -> (Vec<Turn>, Parsed) {
    let mut turns = Vec::new();
    let parsed = parse(agent, path, bytes, &mut |_, turn| turns.push(turn)).unwrap();

    for turn in &mut turns {
        let span = &bytes[turn.span.start as usize..turn.span.end as usize];
        turn.segments = read_span(agent, path, span).unwrap().rest.segments;
    }
    (turns, parsed)
}

/// `expected` has a line for each prompt (`> text`) and each segment. A nested segment starts with `| `.
#[track_caller]
fn check(agent: Agent, records: &[Value], expected: &str) -> (Vec<Turn>, Parsed) {
    let bytes = jsonl(records).into_bytes();
    let (turns, parsed) = read(agent, "s1.jsonl", &bytes);
    checkpoints::check_growth(agent, &bytes, checkpoints::line_ends(&bytes));

    let mut lines = Vec::new();
    for turn in &turns {
        let mark = if parsed.rewound.contains(&turn.prompt.id) { " (rewound)" } else { "" };
        lines.push(format!("> {}{mark}", turn.prompt.text).trim_end().to_owned());
        outline(&turn.segments, "", &mut lines);
    }

    let expected: Vec<_> = expected.trim().lines().map(str::trim).collect();
    assert_eq!(lines, expected);
    (turns, parsed)
}

fn outline(segments: &[Segment], indent: &str, lines: &mut Vec<String>) {
    for segment in segments {
        let edits: Vec<_> = segment.edits.iter().map(|edit| edit.path.as_str()).collect();
        let body = if segment.kind == SegmentKind::ToolUse { edits.join(",") } else { segment.body.clone() };
        let outcome = if segment.is_error { "failed" } else { "" };
        let line = format!("{indent}{:?} {} {body} {outcome}", segment.kind, segment.name);

        let words: Vec<_> = line.split_whitespace().collect();
        lines.push(words.join(" "));
        outline(&segment.segments, &format!("{indent}| "), lines);
    }
}
