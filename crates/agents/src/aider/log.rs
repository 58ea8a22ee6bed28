//! Splits Aider's Markdown into sessions, and those into what was typed, what Aider printed and what the model said.
//!
//! Typed and printed lines end in two spaces. Nothing else tells them from a reply's own headings and quotations.

pub const SESSION_START: &str = "# aider chat started at ";
const TYPED_MARK: &str = "####";
const PRINTED_MARK: &str = ">";
const LINE_END: &str = "  ";
/// Printed after every reply.
pub const TOKENS: &str = "Tokens: ";

pub struct Launch<'a> {
    /// Local time, as it is written.
    pub started: &'a str,
    pub lines: Vec<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    Typed,
    Printed,
    Reply,
}

#[derive(Debug, PartialEq)]
pub struct Passage {
    pub voice: Voice,
    /// Without its marks.
    pub text: String,
}

pub fn launches(log: &str) -> Vec<Launch<'_>> {
    let mut launches: Vec<Launch<'_>> = Vec::new();
    for line in log.split(['\n']).flat_map(|line| line.trim_end_matches('\r').split('\r')) {
        match (line.strip_prefix(SESSION_START), launches.last_mut()) {
            (Some(started), _) => launches.push(Launch { started: started.trim(), lines: Vec::new() }),
            (None, Some(launch)) => launch.lines.push(line),
            (None, None) if line.trim().is_empty() => {}
            // The file's start was cut off.
            (None, None) => launches.push(Launch { started: "", lines: vec![line] }),
        }
    }
    launches
}

impl Launch<'_> {
    pub fn passages(&self) -> Vec<Passage> {
        let marks = Marks::of(&self.lines);
        let mut passages: Vec<Passage> = Vec::new();
        let mut previous: Option<Voice> = None;
        let mut is_print_open = false;
        for line in &self.lines {
            let is_in_reply = passages.last().is_some_and(|last| last.voice == Voice::Reply);
            let (mut voice, mut text) = marks.voice_of(line, is_in_reply);

            // A print of several lines has its mark on the first, and its two spaces on the last.
            let may_open_print = passages.is_empty() || previous == Some(Voice::Printed);
            let opening = marked(line, PRINTED_MARK).filter(|text| may_open_print || text.starts_with(TOKENS));
            if marks == Marks::AsWritten && voice == Voice::Reply && (is_print_open || opening.is_some()) {
                (voice, text) = (Voice::Printed, opening.unwrap_or(line.trim_end()));
            }
            is_print_open = voice == Voice::Printed && !line.ends_with(LINE_END);

            match passages.last_mut() {
                Some(last) if previous == Some(voice) || (is_in_reply && voice == Voice::Reply) => {
                    last.text.extend(["\n", text])
                }
                _ if voice == Voice::Reply && text.trim().is_empty() => {}
                _ => passages.push(Passage { voice, text: text.to_owned() }),
            }
            previous = Some(voice).filter(|voice| *voice != Voice::Reply);
        }
        for passage in &mut passages {
            passage.text.truncate(passage.text.trim_end().len());
        }
        passages
    }
}

/// How a session's lines can be told apart.
#[derive(Clone, Copy, PartialEq)]
enum Marks {
    AsWritten,
    /// An editor has trimmed the lines. A reply then runs until its tokens are printed.
    Trimmed,
    /// The same, in a release that printed no tokens.
    TrimmedWithoutTokens,
}

impl Marks {
    fn of(lines: &[&str]) -> Self {
        let is_marked = |line: &str| line.starts_with(PRINTED_MARK) || line.starts_with(TYPED_MARK);
        if lines.iter().any(|line| is_marked(line) && line.ends_with(LINE_END)) {
            Self::AsWritten
        } else if lines.iter().any(|line| marked(line, PRINTED_MARK).is_some_and(|text| text.starts_with(TOKENS))) {
            Self::Trimmed
        } else {
            Self::TrimmedWithoutTokens
        }
    }

    fn voice_of(self, line: &str, is_in_reply: bool) -> (Voice, &str) {
        let printed = marked(line, PRINTED_MARK);
        let is_aiders = match self {
            Self::AsWritten => line.ends_with(LINE_END),
            Self::Trimmed => {
                !is_in_reply || printed.is_some_and(|text| text.starts_with(TOKENS) || text.starts_with("^C"))
            }
            Self::TrimmedWithoutTokens => true,
        };
        match (marked(line, TYPED_MARK), printed) {
            (Some(text), _) if is_aiders => (Voice::Typed, text),
            (_, Some(text)) if is_aiders => (Voice::Printed, text),
            _ => (Voice::Reply, line),
        }
    }
}

/// The text after a mark and its space.
fn marked<'a>(line: &'a str, mark: &str) -> Option<&'a str> {
    match line.trim_end().strip_prefix(mark)? {
        "" => Some(""),
        rest => rest.strip_prefix(' '),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_print_may_have_several_lines() {
        let log = "# aider chat started at 2026-01-02 03:04:05\n\n> aider -m one\ntwo --api-key a=b  \n\n#### one  \n\n\
                   > Quote\n\n> Tokens: 1 sent\nCost: $1  \n> Commit abc1234 Subject\n\nBody  \n";
        let expected = [
            Passage { voice: Voice::Printed, text: "aider -m one\ntwo --api-key a=b".into() },
            Passage { voice: Voice::Typed, text: "one".into() },
            Passage { voice: Voice::Reply, text: "> Quote".into() },
            Passage { voice: Voice::Printed, text: "Tokens: 1 sent\nCost: $1\nCommit abc1234 Subject\n\nBody".into() },
        ];
        assert_eq!(launches(log)[0].passages(), expected);
    }

    #[test]
    fn a_replys_own_headings_are_not_prompts_however_the_file_was_saved() {
        let log = "# aider chat started at 2026-01-02 03:04:05\n\n> Aider v1  \n\n#### one  \n####   \n#### two  \n\n\
                   Yes.\n\n#### Heading\n\n> Quote\n\n> Tokens: 1 sent  \n\n#### three  \n";
        for log in [log.to_owned(), log.replace('\n', "\r\n"), log.replace("  \n", "\n")] {
            let passages = launches(&log)[0].passages();
            let found: Vec<_> = passages.iter().map(|passage| (passage.voice, passage.text.as_str())).collect();
            let expected = [
                (Voice::Printed, "Aider v1"),
                (Voice::Typed, "one\n\ntwo"),
                (Voice::Reply, "Yes.\n\n#### Heading\n\n> Quote"),
                (Voice::Printed, "Tokens: 1 sent"),
                (Voice::Typed, "three"),
            ];
            assert_eq!(found, expected, "{log:?}");
        }
    }
}
