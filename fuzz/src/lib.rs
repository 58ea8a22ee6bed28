//! What must hold for any input at all. A panic or an error is a finding.

mod stores;

use std::{
    error::Error,
    io::{self, Read},
};

use recall_agents::{input_text, parse, parse_history, read_span};
use recall_archive::Archive;
use recall_config::DataFolder;
use recall_history::Search;
use recall_hooks::event::{self, Event};
use recall_model::{Agent, text::head};
use recall_store::search::{Mark, excerpt};

/// A small gzip file can unpack to gigabytes.
const MAX_UNPACKED_BYTES: u64 = 1 << 22;
const MAX_QUERY_CHARS: usize = 200;

type Outcome = Result<(), Box<dyn Error>>;

pub fn run(target: &str, bytes: &[u8]) -> Outcome {
    match target {
        "transcript" => Agent::ALL.into_iter().try_for_each(|agent| transcript(agent, bytes)),
        "files" => stores::run(&stores::FILES, bytes),
        "databases" => stores::run(&stores::DATABASES, bytes),
        "archive" => archive(bytes),
        "query" => query(&String::from_utf8_lossy(bytes)),
        "hook" => hook(bytes),
        _ => Err(format!("{target:?} is not a target").into()),
    }
}

/// Each span can be read back. Only in a journal may they overlap.
fn transcript(agent: Agent, bytes: &[u8]) -> Outcome {
    let mut spans = Vec::new();
    parse(agent, "s.jsonl", bytes, &mut |_, turn| spans.push(turn.span))?;
    assert!(recall_agents::of(agent).journals().is_some() || spans.is_sorted_by(|a, b| a.end <= b.start));

    for span in spans {
        let turn_bytes = &bytes[span.start as usize..span.end as usize];
        let turn = read_span(agent, "s.jsonl", turn_bytes)?.rest;
        for segment in &turn.segments {
            drop(input_text(&segment.body));
        }
    }

    parse_history(agent, bytes)?;
    Ok(())
}

/// Whatever an archived file holds, it can be read, and keeping a source makes it that source.
fn archive(stored: &[u8]) -> Outcome {
    const SOURCE: &[u8] = b"one\ntwo\nsix\n";
    let scratch = tempfile::tempdir()?;
    let archive = Archive::open(&DataFolder::new(scratch.path()))?;
    let key = archive.key(Agent::default().key(), "s.jsonl");
    recall_config::private::write(&archive.path(&key), stored)?;

    archive.verify(&key)?;
    io::copy(&mut archive.read(&key)?.whole_reader().take(MAX_UNPACKED_BYTES), &mut io::sink())?;

    archive.keep(&key, || Ok(SOURCE), Some(0)).map_err(|error| format!("{error:?}"))?;
    assert_eq!(archive.read(&key)?.read_all()?, SOURCE);
    Ok(())
}

/// The first line is a query, and the whole is a text to mark and cut by it.
fn query(text: &str) -> Outcome {
    let first_line = text.lines().next().unwrap_or_default();
    let typed = Search { text: head(first_line, MAX_QUERY_CHARS).to_owned(), is_typing: true, ..Search::default() };
    mark_and_cut(&Search { boolean: true, ..typed.clone() }, text)?;
    mark_and_cut(&Search { output: true, ..typed }, text)
}

/// Marks do not overlap, and an excerpt's pieces add up to its text.
fn mark_and_cut(search: &Search, text: &str) -> Outcome {
    let ranges = search.highlighter()?.marks(text);
    assert!(ranges.is_sorted_by(|a, b| a.end <= b.start));

    let marks: Vec<_> = ranges.into_iter().map(|place| Mark { place, term: 0 }).collect();
    let shown = excerpt(text, &marks);
    let joined: String = shown.pieces().into_iter().map(|piece| piece.text).collect();
    assert_eq!(joined, shown.text);
    Ok(())
}

/// A prompt that is accepted has a text and a session.
fn hook(bytes: &[u8]) -> Outcome {
    if let Some(payload) = event::parse(bytes, None, 0)
        && let Event::Prompt(prompt) = payload.event
    {
        assert!(!prompt.text.is_empty());
        assert!(!prompt.session_id.is_empty());
    }
    Ok(())
}
