//! What a row of the list says of a turn, a session or a hit.

use recall_history::{Highlighter, Search};
use recall_model::{
    Agent, Commit, Excerpt, Hit, Outcome, Part, SessionSummary, TurnSummary, Via,
    text::{has_substance, one_line, printable},
};
use recall_store::SessionWork;

use super::{Request, display::caption, time};
use crate::{
    address::Address,
    data::{Row, RowPassage},
};

const HEADLINE_CHARS: usize = 200;
/// A longer headline wraps, and leaves no room for a line of detail.
const ONE_LINE_BYTES: usize = 48;
const VISIBLE_HEADLINE_BYTES: usize = 130;

impl Request {
    pub(super) fn turn_row(&self, turn: &TurnSummary) -> Row {
        let headline = caption(turn, HEADLINE_CHARS, self.language);
        let mut facts = project_and_agent(&turn.project_name, turn.agent);
        if turn.rewound {
            facts = format!("{} · {facts}", self.language.t("turn.rewound"));
        }
        let detail = if headline.len() > ONE_LINE_BYTES || starts_with_title(&headline, &turn.session_title) {
            String::new()
        } else {
            self.language.with("list.in_session", &[("title", &turn.session_title)])
        };
        Row {
            id: turn.id.to_string(),
            headline: unmarked(&headline),
            detail: unmarked(&detail),
            facts,
            tags: turn.tags.clone(),
            at: turn.at,
            when: time::short(turn.at, self.language),
            files: turn.files.len(),
            commits: Commit::standing(&turn.commits).len(),
            has_failed: turn.outcome == Outcome::Failed && !time::is_recent(turn.ended_at),
            bookmarked: turn.bookmarked,
            is_live: time::is_recent(turn.ended_at),
            ..Row::default()
        }
    }

    pub(super) fn session_row(&self, session: &SessionSummary, work: SessionWork) -> Row {
        let mut detail = one_line(&session.first_user_message, HEADLINE_CHARS);
        if session.title.len() > ONE_LINE_BYTES || starts_with_title(&detail, &session.title) {
            detail.clear();
        }
        let turns = self.language.count("list.turns", session.turn_count as usize);
        Row {
            id: session.handle.clone(),
            is_session: true,
            headline: unmarked(&session.title),
            detail: unmarked(&detail),
            facts: format!("{} · {turns}", project_and_agent(&session.project_name, session.agent)),
            at: session.ended_at,
            when: time::short(session.ended_at, self.language),
            files: work.files,
            commits: work.commits,
            has_failed: work.has_ended_on_error && !time::is_recent(session.ended_at),
            is_live: time::is_recent(session.ended_at),
            ..Row::default()
        }
    }

    /// `sought` has the words that the search went by, and `is_corrected` says that others were typed.
    pub(super) fn hit_row(&self, hit: &Hit, sought: &Search, highlighter: &Highlighter, is_corrected: bool) -> Row {
        let row = if sought.manner.by_session {
            self.session_hit_row(hit, highlighter)
        } else {
            self.turn_hit_row(hit, highlighter)
        };
        let in_prompt = (hit.part == Part::Prompt).then_some(Address::Prompt);
        let passage = RowPassage {
            turn: hit.turn.id.to_string(),
            address: hit.place.clone().map(Address::Segment).or(in_prompt),
            mark: if is_corrected { sought.text.clone() } else { String::new() },
        };
        Row { reason: reason(hit).map(|key| self.language.t(key)).unwrap_or_default(), passage: Some(passage), ..row }
    }

    fn turn_hit_row(&self, hit: &Hit, highlighter: &Highlighter) -> Row {
        let mut row = self.turn_row(&hit.turn);
        row.headline.marks = highlighter.marks(&row.headline.text);
        let marks_in_sight = row.headline.marks.iter().filter(|mark| mark.end < VISIBLE_HEADLINE_BYTES).count();
        let headline_shows_match = hit.part == Part::Prompt && marks_in_sight >= hit.excerpt.marks.len();
        if headline_shows_match {
            return row;
        }

        // The excerpt takes the place of the session's title, which a prompt that says little still needs.
        if !has_substance(&hit.turn.prompt) && !row.detail.text.is_empty() {
            row.facts = format!("{} · {}", row.facts, row.detail.text);
        }
        row.detail = marked_excerpt(hit, highlighter);
        row
    }

    fn session_hit_row(&self, hit: &Hit, highlighter: &Highlighter) -> Row {
        Row {
            id: hit.turn.session_handle.clone(),
            is_session: true,
            headline: marked(&hit.turn.session_title, highlighter),
            detail: marked_excerpt(hit, highlighter),
            // These would be one turn's, and not the session's.
            files: 0,
            commits: 0,
            has_failed: false,
            ..self.turn_row(&hit.turn)
        }
    }
}

/// The key of its words.
fn reason(hit: &Hit) -> Option<&'static str> {
    match hit.via {
        Via::Output if hit.part == Part::Output => Some("list.via_output"),
        Via::Output => Some("list.via_thinking"),
        Via::Meaning => Some("list.via_meaning"),
        _ if hit.is_partial => Some("list.via_some_words"),
        Via::Spelling | Via::Words => None,
    }
}

/// A title is often the start of the first prompt, cut short.
fn starts_with_title(prompt: &str, title: &str) -> bool {
    prompt.starts_with(title.trim_end_matches('…'))
}

/// Without terminal escapes, or a response's Markdown signs.
fn marked_excerpt(hit: &Hit, highlighter: &Highlighter) -> Excerpt {
    let mut text = recall_render::without_escapes(&hit.excerpt.text);
    if hit.part == Part::Response {
        text = text.replace("**", "").replace("## ", "").replace('`', "");
    }
    marked(&text, highlighter)
}

fn marked(text: &str, highlighter: &Highlighter) -> Excerpt {
    let text = printable(text).into_owned();
    let marks = highlighter.marks(&text);
    Excerpt { text, marks }
}

fn unmarked(text: &str) -> Excerpt {
    Excerpt { text: printable(text).into_owned(), marks: Vec::new() }
}

fn project_and_agent(project: &str, agent: Agent) -> String {
    if project.is_empty() { agent.title().to_owned() } else { format!("{} · {}", printable(project), agent.title()) }
}
