//! Cures, commands, decisions and handoffs.

use recall_agents::AgentFolders;
use recall_answers::{Command, Decided, Fix, Step, error_lines};
use recall_model::{
    Agent,
    text::{file_name, printable, relative_to},
};
use recall_render::Renderer;
use recall_service::Listed;
use recall_store::Result;
use tokio::task::spawn_blocking;

use super::{
    Request,
    display::{fact_line, marked_caption, origin, short_line},
    filters::filter,
    paging::{page_asked, paged},
    time,
};
use crate::{
    Language,
    page_data::{
        Figure, Paged,
        answers::{CommandView, Cure, CureStep, Cures, DecisionView, HandoffView},
    },
    route::PageQuery,
};

const CURES_PER_PAGE: usize = 5;
const ENTRIES_PER_PAGE: usize = 30;
const LINES_PER_EDIT: usize = 24;
const LINE_CHARS: usize = 200;

impl Request {
    pub async fn cures(&self, asked: &PageQuery) -> Result<Cures> {
        let pasted = &asked.viewing.words;
        if error_lines(pasted).is_empty() {
            return Ok(None);
        }
        let page = page_asked(&asked.viewing, CURES_PER_PAGE);
        let filter = filter(self.visit(), &asked.filters).await?;
        let Listed { items, total, .. } = self.visit().fix(pasted, filter, page).await?;
        let language = self.language;
        Ok(Some(spawn_blocking(move || paged(items.iter().map(|fix| cure(fix, language)), page, total)).await?))
    }

    pub async fn commands(&self, asked: &PageQuery) -> Result<Paged<CommandView>> {
        let page = page_asked(&asked.viewing, ENTRIES_PER_PAGE);
        let filter = filter(self.visit(), &asked.filters).await?;
        let Listed { items, total, .. } = self.visit().commands(&asked.viewing.words, filter, page).await?;
        Ok(paged(items.iter().map(|command| command_view(command, self.language)), page, total))
    }

    pub async fn decisions(&self, asked: &PageQuery) -> Result<Paged<DecisionView>> {
        let page = page_asked(&asked.viewing, ENTRIES_PER_PAGE);
        let filter = filter(self.visit(), &asked.filters).await?;
        let Listed { items, total, .. } = self.visit().decisions(&asked.viewing.words, filter, page).await?;
        Ok(paged(items.iter().map(|decided| decision_view(decided, self.language)), page, total))
    }

    pub async fn handoff(&self, id: &str) -> Result<HandoffView> {
        let visit = self.visit();
        let session = visit.resolve_session(id).await?;
        let brief = visit.handoff(&session).await?;
        let turns = visit.session_turns(&session, recall_store::Page::new(0, 1)).await?;
        let Some(turn) = turns.first() else { return Err(recall_store::Error::NotFound(id.to_owned())) };

        let is_here = |agent: Agent| visit.locations.active_folder(agent).is_some_and(|folder| folder.is_dir());
        let can_be_started = |agent: &Agent| {
            recall_agents::of(*agent).start_command("").is_some() && (*agent == session.agent || is_here(*agent))
        };
        let command = |agent: Agent| Figure {
            label: agent.title().to_owned(),
            value: self.session_command("handoff", turn, &["--to", agent.key()]),
        };
        Ok(HandoffView {
            title: short_line(&turn.session_title, LINE_CHARS),
            brief: printable(&brief.text).into_owned(),
            commands: Agent::ALL.into_iter().filter(can_be_started).map(command).collect(),
        })
    }
}

fn cure(fix: &Fix, language: Language) -> Cure {
    let copy_label = language.t("turn.copy");
    let renderer = Renderer::unmarked(&fix.turn.project, &copy_label);
    let step = |step: &Step| match step {
        Step::Command(command) => CureStep { file: String::new(), html: renderer.code(command, "sh") },
        Step::Edit(edit) => CureStep {
            file: printable(relative_to(&edit.path, &fix.turn.project)).into_owned(),
            html: renderer.short_diff(edit, LINES_PER_EDIT, None).html,
        },
    };
    let outcome = if fix.resolved {
        "fix.cured"
    } else if fix.went_away {
        "fix.went_away"
    } else {
        "fix.no_cure"
    };
    let left_out = if fix.steps_bear_on_error { "fix.left_out" } else { "fix.left_out_in_doubt" };
    Cure {
        turn: fix.turn.id.to_string(),
        prompt: marked_caption(&fix.turn, LINE_CHARS, language),
        facts: origin(&fix.turn, language),
        command: short_line(&fix.command, LINE_CHARS),
        error: printable(&fix.error).into_owned(),
        is_cured: fix.resolved,
        outcome: language.t(outcome),
        steps: fix.steps.iter().map(step).collect(),
        remark: if fix.left_out > 0 { language.count(left_out, fix.left_out) } else { String::new() },
    }
}

fn command_view(command: &Command, language: Language) -> CommandView {
    let copy_label = language.t("turn.copy");
    // A command can carry a whole script, and there are many on a page.
    let renderer = Renderer { has_colour: false, ..Renderer::unmarked("", &copy_label) };
    let mut facts = vec![language.count("commands.runs", command.count)];
    if command.failed > 0 {
        facts.push(language.count("commands.failed", command.failed));
    }
    facts.push(time::full(command.at, language));
    CommandView {
        html: renderer.code(&command.command, ""),
        folder: printable(&command.cwd).into_owned(),
        facts: fact_line(&facts),
        turn: command.turn_id.to_string(),
    }
}

fn decision_view(decided: &Decided, language: Language) -> DecisionView {
    let shown = |text: &String| printable(text).into_owned();
    DecisionView {
        question: shown(&decided.decision.question),
        chosen: shown(&decided.decision.chosen),
        rejected: decided.decision.rejected.iter().map(shown).collect(),
        facts: fact_line(&[file_name(&decided.project).to_owned(), time::full(decided.at, language)]),
        turn: decided.turn_id.to_string(),
    }
}
