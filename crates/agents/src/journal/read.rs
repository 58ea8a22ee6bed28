//! Turns a journal into turns. Unlike a transcript it is held in memory, since any line may be revised by the last.

use std::io::{self, BufRead};

use recall_model::notice;

use super::{
    Journals, LineReader, Use,
    contents::{Group, Journal, Revised},
    line::{Line, State, kind},
    session_in,
};
use crate::{Head, Parsed, Record, blank::BLANKED, builder::Builder, parse::Verdict};

const UNDONE_START: &str = "This part was undone later:";
const UNDONE_END: &str = "The undone part ends here.";

/// What the reading made of one record.
pub(super) struct Seen<'j, 'a> {
    pub record: &'j Revised<'a>,
    pub used: Use,
    pub at: recall_model::Millis,
    pub folder: String,
}

/// Is shown the records of each turn, before that turn goes to the builder's sink.
pub(super) type Watcher<'w, 'j, 'a> = &'w mut dyn FnMut(Vec<Seen<'j, 'a>>);

pub(crate) fn parse(
    journals: &dyn Journals,
    path: &str,
    mut input: impl BufRead,
    mut builder: Builder<'_>,
    watch: &mut dyn FnMut(&Head, &Record<'_>),
) -> io::Result<Parsed> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    let journal = Journal::read(&bytes);
    read_head(&journal, path, &mut builder);
    show_records(&journal, &builder.head, watch);
    Ok(read_turns(journals, &journal, bytes.len() as u64, builder, &mut |_| {}))
}

pub(super) fn show_records(journal: &Journal<'_>, head: &Head, watch: &mut dyn FnMut(&Head, &Record<'_>)) {
    for line in journal.records.iter().flat_map(|record| record.earlier.iter().chain([&record.line])) {
        watch(head, &Record { fields: &line.fields, source: line.source, offset: line.offset });
    }
}

pub(super) fn read_head(journal: &Journal<'_>, path: &str, out: &mut Builder<'_>) {
    out.head.session_id = session_in(path);
    let Some(header) = journal.header() else { return };
    out.begin_record(&header.fields, header.offset);
    out.set_cwd(header.folder());
    out.branch = header.record.get("branch").string();
    out.head.remote = header.record.get("remote").string();
    out.head.forked_from = header.fields.get("forked_from").string();
    out.head.is_abridged = header.fields.get("abridged").is_true();
    out.head.is_provisional = header.fields.get("provisional").is_true();
    if let Some(id) = header.fields.get("session").string() {
        out.head.session_id = id;
    }
    out.end_record(Verdict::Used);
}

pub(super) fn read_turns<'j, 'a>(
    journals: &dyn Journals,
    journal: &'j Journal<'a>,
    length: u64,
    mut out: Builder<'_>,
    watch: Watcher<'_, 'j, 'a>,
) -> Parsed {
    let mut groups = journal.groups();
    if out.keeps_bodies() {
        // The input is one turn's span, which starts with a line of that turn.
        groups.truncate(1);
    }
    for group in &groups {
        watch(read_group(journals, group, &mut out));
        out.close_turn(group.span.clone());
    }

    if let Some(title) = journal.lines().find(|line| line.kind == kind::TITLE && !line.is_blanked()) {
        out.head.title = title.record.get("text").string();
        out.head.title_is_custom = title.record.get("is_chosen").is_true();
    }
    let is_whole_journal = !out.keeps_bodies();
    let mut parsed = out.finish(length);
    if is_whole_journal {
        let damaged_in_source = journal.lines().filter(|line| line.kind == kind::DAMAGED).count();
        parsed.account.damaged += journal.damaged_lines + damaged_in_source as u64;
    }
    parsed
}

/// Reads the prompt, then what was undone in a turn that stands, then the rest, and last the subagents' work.
fn read_group<'j, 'a>(journals: &dyn Journals, group: &Group<'j, 'a>, out: &mut Builder<'_>) -> Vec<Seen<'j, 'a>> {
    let lines: Vec<&Line<'_>> = group.records.iter().map(|record| &record.line).collect();
    let folder = lines.first().and_then(|first| first.folder());
    let mut turn = TurnReader { read_line: journals.reader(&lines), folder, seen: Vec::new() };

    let (own, delegated): (Vec<_>, Vec<_>) =
        group.records.iter().copied().partition(|record| record.line.subagent.is_empty());
    let (prompts, rest): (Vec<_>, Vec<_>) = own.into_iter().partition(|record| record.line.opens);
    let stands = prompts.iter().all(|prompt| prompt.state == State::Standing);
    let (undone, rest): (Vec<_>, Vec<_>) =
        rest.into_iter().partition(|record| stands && record.state != State::Standing);

    let prompts_before = out.prompt_count();
    turn.read_all(&prompts, out);
    turn.read_undone(&undone, out);
    turn.read_all(&rest, out);
    let own_model = out.model.clone();
    turn.read_all(&delegated, out);
    out.model = own_model;
    out.inside_call = None;
    if journals.records_results(&lines) {
        out.drop_unanswered_edits();
    }

    if !stands {
        out.roll_back(out.prompt_count() - prompts_before);
    }
    turn.seen
}

struct TurnReader<'r, 'j, 'a> {
    read_line: LineReader<'r>,
    /// That of its first line.
    folder: Option<String>,
    seen: Vec<Seen<'j, 'a>>,
}

impl<'j, 'a> TurnReader<'_, 'j, 'a> {
    fn read_all(&mut self, records: &[&'j Revised<'a>], out: &mut Builder<'_>) {
        for record in records {
            let used = self.read(&record.line, out);
            out.end_record(match &used {
                Use::Conversation | Use::Header | Use::Summary => Verdict::Used,
                Use::Bookkeeping => Verdict::Ignored,
                Use::Unknown(kind) => Verdict::Unknown(kind.clone()),
            });
            self.seen.push(Seen { record, used, at: out.time(), folder: out.cwd.clone() });
        }
    }

    /// Puts them between two notices, if they show anything.
    fn read_undone(&mut self, records: &[&'j Revised<'a>], out: &mut Builder<'_>) {
        if records.is_empty() {
            return;
        }
        out.notice_with_key(notice::UNDONE, UNDONE_START, "undone:start".to_owned());
        let count_before = out.segments().len();
        self.read_all(records, out);
        if out.segments().len() > count_before {
            out.notice_with_key(notice::UNDONE, UNDONE_END, "undone:end".to_owned());
        } else {
            out.segments().pop_if(|last| last.is_notice(notice::UNDONE));
        }
    }

    fn read(&mut self, line: &Line<'_>, out: &mut Builder<'_>) -> Use {
        out.begin_record(&line.fields, line.offset);
        out.record_id = Some(line.key.to_string());
        out.set_cwd(line.folder().or_else(|| self.folder.clone()));
        if line.is_blanked() {
            if line.opens {
                line.prompt(BLANKED, out);
            }
            return Use::Conversation;
        }
        if !line.subagent.is_empty() {
            out.enter_subagent(&line.subagent);
        }
        (self.read_line)(line, out)
    }
}
