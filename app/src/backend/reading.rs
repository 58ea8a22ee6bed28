//! A turn for the reader.

use recall_config::Locations;
use recall_history::{Content, content};
use recall_insight::blame::full_path;
use recall_model::{
    Commit, Filter, SessionSummary, TurnSummary,
    text::{printable, relative_to},
};
use recall_render::Renderer;
use recall_store::{Error, Result, if_found};

use super::{
    Request,
    display::{short_line, token_count},
    layout::{LaidOutTurn, Layout},
    time,
};
use crate::{
    address::Address,
    data::{Block, ChangedFile, SessionHead, SessionLink, Sought, StepBody, Text, TurnPage, TurnView},
    route::Reading,
};

const FACT_CHARS: usize = 80;

impl Request {
    pub async fn turn_page(&self, id: &str, sought: &Sought, reading: &Reading) -> Result<TurnPage> {
        let turn = self.visit().resolve_turn(id).await?;
        let place = self.visit().place(&turn).await?;
        // A turn is still shown when its session is not found, as when all of it is in the trash.
        let session = if_found(self.visit().session(&turn.session()).await)?;
        let links = session.map(|session| self.links(session, place.number == 1, place.next.is_none()));
        Ok(TurnPage {
            session: self.head(&turn, place.count, links.unwrap_or_default()),
            turn: self.turn_view(&turn, sought, reading).await?,
            number: place.number,
            previous: place.previous.map(|id| id.to_string()),
            next: place.next.map(|id| id.to_string()),
        })
    }

    pub async fn step_body(&self, turn: &str, address: &Address, sought: &Sought) -> Result<StepBody> {
        let turn = self.visit().resolve_turn(turn).await?;
        let asked = address.clone();
        let body = self.lay_out(&turn, sought, move |layout| layout.step_body_at(&asked)).await?;
        body.ok_or_else(|| Error::NotFound(address.to_string()))
    }

    pub async fn text_page(&self, turn: &str, address: &Address, offset: usize, sought: &Sought) -> Result<Text> {
        let turn = self.visit().resolve_turn(turn).await?;
        let asked = address.clone();
        let text = self.lay_out(&turn, sought, move |layout| layout.text_at(&asked, offset)).await?;
        text.ok_or_else(|| Error::NotFound(address.to_string()))
    }

    pub(super) fn head(&self, turn: &TurnSummary, turn_count: usize, links: Vec<SessionLink>) -> SessionHead {
        SessionHead {
            id: turn.session_handle.clone(),
            title: printable(&turn.session_title).into_owned(),
            project: turn.project.clone(),
            project_name: turn.project_name.clone(),
            turn_count,
            links,
            resume: turn.has_transcript.then(|| self.session_command("resume", turn, &[])),
        }
    }

    /// Where the session came from is said at its start, and where its plan went at its end.
    pub(super) fn links(&self, session: SessionSummary, shows_start: bool, shows_end: bool) -> Vec<SessionLink> {
        let mut links = Vec::new();
        let mut add =
            |id: Option<String>, key: &str| links.extend(id.map(|id| SessionLink { id, label: self.language.t(key) }));
        if shows_start {
            add(session.forked_from, "session.forked");
            add(session.planned_in, "session.planned_in");
        }
        if shows_end {
            add(session.carried_out_in, "session.carried_out_in");
        }
        links
    }

    /// The line that runs one of Recall's commands on the turn's session.
    pub(super) fn session_command(&self, command: &str, turn: &TurnSummary, flags: &[&str]) -> String {
        let mut words = vec!["recall".to_owned(), command.to_owned()];

        let data_folder = self.visit().folder().path();
        let is_usual_folder = Locations::from_environment(None).is_ok_and(|usual| usual.data.path() == data_folder);
        if !is_usual_folder {
            words.push(recall_config::HOME_FLAG.to_owned());
            words.push(data_folder.display().to_string());
        }

        // A session's id is whatever text the agent chose, while a turn's is always plain hex.
        let can_name_session = turn.session_handle == turn.session_id && is_plain_word(&turn.session_id);
        words.push(if can_name_session { turn.session_id.clone() } else { turn.id.to_string() });
        words.extend(flags.iter().map(|flag| (*flag).to_owned()));
        recall_setup::install::shell::line(&words, self.visit().locations.platform)
    }

    pub(super) async fn turn_view(&self, turn: &TurnSummary, sought: &Sought, reading: &Reading) -> Result<TurnView> {
        let opened = reading.open.clone();
        let LaidOutTurn { prompt, blocks, targets } =
            self.lay_out(turn, sought, move |layout| layout.turn(opened)).await?;
        let outvoted_edits = self.visit().outvoted_edits(&turn.id).await?;
        let all_blocks = blocks.len();
        let blocks = if reading.brief { final_answer(blocks) } else { blocks };
        Ok(TurnView {
            id: turn.id.to_string(),
            prompt,
            facts: self.turn_facts(turn),
            bookmarked: turn.bookmarked,
            rewound: turn.rewound,
            deleted: turn.deleted,
            has_transcript: turn.has_transcript,
            is_live: time::is_recent(turn.ended_at),
            tags: turn.tags.clone(),
            note: turn.note.clone().unwrap_or_default(),
            hidden_steps: all_blocks - blocks.len(),
            blocks,
            files: changed_files(turn),
            commits: Commit::standing(&turn.commits),
            pull_requests: turn.pull_requests.clone(),
            outvoted_edits,
            targets,
        })
    }

    fn turn_facts(&self, turn: &TurnSummary) -> Vec<String> {
        let mut facts = vec![time::full(turn.at, self.language)];
        facts.extend(time::duration(turn.ended_at - turn.at, self.language));
        facts.push(turn.model.clone().unwrap_or_else(|| turn.agent.title().to_owned()));
        facts.extend(turn.branch.clone());

        if let Some(name) = &turn.machine_name {
            facts.push(name.clone());
        } else if !self.visit().archive.is_own(&turn.machine) {
            facts.push(turn.machine.clone());
        }

        let tokens = turn.tokens.total();
        if tokens > 0 {
            facts.push(token_count(tokens, self.language));
        }
        facts.iter().map(|fact| short_line(fact, FACT_CHARS)).collect()
    }

    async fn lay_out<T: Send + 'static>(
        &self,
        turn: &TurnSummary,
        sought: &Sought,
        work: impl FnOnce(Layout<'_>) -> T + Send + 'static,
    ) -> Result<T> {
        let content = content(self.visit(), &turn.id).await?;
        self.lay_out_content(turn, content, sought, work).await
    }

    /// Rendering can take a while, so it keeps off the threads that answer requests.
    pub(super) async fn lay_out_content<T: Send + 'static>(
        &self,
        turn: &TurnSummary,
        mut content: Content,
        sought: &Sought,
        work: impl FnOnce(Layout<'_>) -> T + Send + 'static,
    ) -> Result<T> {
        let prompt_is_edited = turn.edited;
        if prompt_is_edited {
            content.prompt.clone_from(&turn.prompt);
        } else if !turn.has_prompt {
            content.prompt = self.language.t("turn.no_prompt");
        }

        // An expression that is half typed marks nothing; the list says what is wrong with it.
        let highlighter = if sought.is_blank() { None } else { sought.search(Filter::default()).highlighter().ok() };

        let language = self.language;
        let folder = base_folder(turn).to_owned();
        let rendering = tokio::task::spawn_blocking(move || {
            let marks = |text: &str| match &highlighter {
                Some(highlighter) => highlighter.marks(text),
                None => Vec::new(),
            };
            let copy_label = language.t("turn.copy");
            let renderer = Renderer { marks: &marks, ..Renderer::unmarked(&folder, &copy_label) };
            work(Layout::new(&content, renderer, language, prompt_is_edited, highlighter.is_some()))
        });
        Ok(rendering.await.map_err(std::io::Error::other)?)
    }
}

/// Letters, digits and dashes, with no dash at the start.
fn is_plain_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// The last passage of prose, if there is one.
fn final_answer(blocks: Vec<Block>) -> Vec<Block> {
    let last_passage = blocks.into_iter().rfind(|block| matches!(block, Block::Prose(_)));
    last_passage.into_iter().collect()
}

fn changed_files(turn: &TurnSummary) -> Vec<ChangedFile> {
    let folder = base_folder(turn);
    turn.files
        .iter()
        .map(|path| ChangedFile { name: relative_to(path, folder).to_owned(), path: full_path(path, turn) })
        .collect()
}

/// The folder that paths are shown relative to. A worktree's files are under its own folder, not the project's.
fn base_folder(turn: &TurnSummary) -> &str {
    let is_inside_project = relative_to(&turn.cwd, &turn.project) != turn.cwd;
    let is_plain_subfolder = is_inside_project && !turn.cwd.contains("worktrees");
    if is_plain_subfolder || turn.cwd.is_empty() { &turn.project } else { &turn.cwd }
}
