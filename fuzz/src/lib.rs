//! What must hold for any input at all. A panic or an error is a finding.

use std::{
    error::Error,
    io::{self, Read},
};

use recall_agents::{input_text, parse, parse_history, read_span};
use recall_archive::Archive;
use recall_config::DataFolder;
use recall_history::Search;
use recall_model::Agent;
use recall_store::search::excerpt;

type Outcome = Result<(), Box<dyn Error>>;

pub fn run(target: &str, bytes: &[u8]) -> Outcome {
    match target {
        "transcript" => Agent::ALL.into_iter().try_for_each(|agent| transcript(agent, bytes)),
        "archive" => archive(bytes),
        "query" => query(&String::from_utf8_lossy(bytes)),
        "hook" => hook(bytes),
        _ => Err(format!("{target:?} is not a target").into()),
    }
}

/// Spans do not overlap, and each can be read back.
fn transcript(agent: Agent, bytes: &[u8]) -> Outcome {
    let mut spans = Vec::new();
    parse(agent, "s.jsonl", bytes, &mut |_, turn| spans.push(turn.span))?;
    assert!(spans.is_sorted_by(|a, b| a.end <= b.start));
    for span in spans {
        let turn = read_span(agent, "s.jsonl", &bytes[span.start as usize..span.end as usize])?.rest;
        turn.segments.iter().for_each(|segment| drop(input_text(&segment.body)));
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
    io::copy(&mut archive.read(&key)?.reader(0..u64::MAX, None).take(1 << 22), &mut io::sink())?;
    archive.keep(&key, || Ok(SOURCE), Some(0)).map_err(|error| format!("{error:?}"))?;
    assert_eq!(archive.read(&key)?.read_all()?, SOURCE);
    Ok(())
}

/// The first line is a query, and the whole is a text to mark and cut by it.
fn query(text: &str) -> Outcome {
    let typed = recall_model::text::head(text.lines().next().unwrap_or_default(), 200);
    for (boolean, output) in [(true, false), (false, true)] {
        let search = Search { text: typed.to_owned(), boolean, output, is_typing: true, ..Search::default() };
        let marks: Vec<_> = search.highlighter()?.marks(text).into_iter().map(|mark| (mark, 0)).collect();
        assert!(marks.is_sorted_by(|a, b| a.0.end <= b.0.start));
        let (shown, _) = excerpt(text, &marks);
        assert_eq!(shown.pieces().into_iter().map(|(piece, _)| piece).collect::<String>(), shown.text);
    }
    Ok(())
}

fn hook(bytes: &[u8]) -> Outcome {
    use recall_hooks::event::{Event, parse};
    if let Some(Event::Prompt(prompt)) = parse(bytes, None, 0).map(|payload| payload.event) {
        assert!(!prompt.text.is_empty() && !prompt.session_id.is_empty());
    }
    Ok(())
}
