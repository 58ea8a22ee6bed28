//! Turns and sessions for the reader.

use std::collections::HashSet;

use recall_config::Locations;
use recall_history::content;
use recall_insight::blame::full_path;
use recall_model::{
    Filter, SessionKey, SessionSummary, TurnId, TurnSummary,
    text::{printable, relative_to},
};
use recall_render::Renderer;
use recall_store::{Error, Page, Resolved, Result, if_found};

use super::{
    Request,
    display::{marked_caption, short_line, token_count},
    layout::{LaidOutTurn, Layout, SearchReach},
    time,
};
use crate::{
    Language,
    address::Address,
    data::{
        Block, ChangedFile, OutlineItem, SessionHead, SessionLink, SessionPage, Sought, StepBody, Text, TurnPage,
        TurnView,
    },
    route::{Reading, SearchMode},
};

/// A page of a session ends at whichever comes first.
const TURNS_PER_PAGE: usize = 10;
const BLOCKS_PER_PAGE: usize = 200;

const OUTLINE_ITEMS: usize = 400;
const OUTLINE_PROMPT_CHARS: usize = 90;
const FACT_CHARS: usize = 80;
const LISTED_FILES: usize = 30;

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

    pub async fn session_page(&self, id: &str, sought: &Sought, reading: &Reading) -> Result<SessionPage> {
        let Resolved::Session(key) = self.visit().resolve(id).await? else {
            return Err(Error::NotFound(id.to_owned()));
        };
        let session = self.visit().session(&key).await?;
        let all_turns = self.visit().session_turns(&key, Page::ALL).await?;
        let matching = self.matching_turns(&key, sought).await?;
        let Some(first_turn) = all_turns.first() else {
            return Err(Error::NotFound(key.session_id));
        };

        let start = start_position(&all_turns, &reading.from, &matching);
        let turns = self.page_of_turns(&all_turns[start..], sought, reading).await?;

        let id_at = |position: usize| all_turns.get(position).map(|turn| turn.id.to_string());
        let is_first_page = start == 0;
        let links = self.links(session, is_first_page, true);
        Ok(SessionPage {
            session: self.head(first_turn, all_turns.len(), links),
            outline: outline(&all_turns, start, &matching, self.language),
            earlier: if is_first_page { None } else { id_at(start.saturating_sub(TURNS_PER_PAGE)) },
            later: id_at(start + turns.len()),
            turns,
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

    fn head(&self, turn: &TurnSummary, turn_count: usize, links: Vec<SessionLink>) -> SessionHead {
        SessionHead {
            id: turn.session_handle.clone(),
            title: printable(&turn.session_title).into_owned(),
            project: turn.project.clone(),
            project_name: turn.project_name.clone(),
            turn_count,
            links,
            resume: turn.has_transcript.then(|| self.resume_command(turn)),
        }
    }

    /// Where the session came from is said at its start, and where its plan went at its end.
    fn links(&self, session: SessionSummary, shows_start: bool, shows_end: bool) -> Vec<SessionLink> {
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

    fn resume_command(&self, turn: &TurnSummary) -> String {
        let mut words = vec!["recall".to_owned(), "resume".to_owned()];

        let data_folder = self.visit().folder().path();
        let is_usual_folder = Locations::from_environment(None).is_ok_and(|usual| usual.data.path() == data_folder);
        if !is_usual_folder {
            words.push(recall_config::HOME_FLAG.to_owned());
            words.push(data_folder.display().to_string());
        }

        // A session's id is whatever text the agent chose, while a turn's is always plain hex.
        let can_name_session = turn.session_handle == turn.session_id && is_plain_word(&turn.session_id);
        words.push(if can_name_session { turn.session_id.clone() } else { turn.id.to_string() });
        recall_setup::install::shell::line(&words, self.visit().locations.platform)
    }

    async fn matching_turns(&self, session: &SessionKey, sought: &Sought) -> Result<HashSet<TurnId>> {
        if sought.is_blank() {
            return Ok(HashSet::new());
        }
        let search = sought.search(Filter::of_session(session));
        let results = self.visit().search(&search, Page::new(0, OUTLINE_ITEMS)).await?;
        let full_matches = results.hits.into_iter().filter(|hit| !hit.is_partial);
        Ok(full_matches.map(|hit| hit.turn.id).collect())
    }

    /// As many of `turns` as fit on a page. Only the first has a part that is opened or scrolled to.
    async fn page_of_turns(&self, turns: &[TurnSummary], sought: &Sought, reading: &Reading) -> Result<Vec<TurnView>> {
        let nothing_opened = Reading { open: None, ..reading.clone() };
        let mut views: Vec<TurnView> = Vec::new();
        let mut block_count = 0;
        for turn in turns.iter().take(TURNS_PER_PAGE) {
            let is_first = views.is_empty();
            let reading = if is_first { reading } else { &nothing_opened };
            let mut view = self.turn_view(turn, sought, reading).await?;
            if !is_first {
                view.target = None;
            }

            block_count += view.blocks.len();
            views.push(view);
            if block_count >= BLOCKS_PER_PAGE {
                break;
            }
        }
        Ok(views)
    }

    async fn turn_view(&self, turn: &TurnSummary, sought: &Sought, reading: &Reading) -> Result<TurnView> {
        let opened = reading.open.clone();
        let LaidOutTurn { prompt, blocks, landing } =
            self.lay_out(turn, sought, move |layout| layout.turn(opened)).await?;
        let outvoted_edits = self.visit().outvoted_edits(&turn.id).await?;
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
            blocks: if reading.brief { final_answer(blocks) } else { blocks },
            files: changed_files(turn),
            commits: turn.commits.clone(),
            outvoted_edits,
            target: landing,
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

    /// Rendering can take a while, so it keeps off the threads that answer requests.
    async fn lay_out<T: Send + 'static>(
        &self,
        turn: &TurnSummary,
        sought: &Sought,
        work: impl FnOnce(Layout<'_>) -> T + Send + 'static,
    ) -> Result<T> {
        let mut content = content(self.visit(), &turn.id).await?;
        let prompt_is_edited = turn.edited;
        if prompt_is_edited {
            content.prompt.clone_from(&turn.prompt);
        } else if !turn.has_prompt {
            content.prompt = self.language.t("turn.no_prompt");
        }

        // An expression that is half typed marks nothing; the list says what is wrong with it.
        let highlighter = if sought.is_blank() { None } else { sought.search(Filter::default()).highlighter().ok() };
        let reach = match sought.mode {
            _ if highlighter.is_none() => SearchReach::Nothing,
            SearchMode::Words => SearchReach::Conversation,
            SearchMode::Output | SearchMode::Regex => SearchReach::Everything,
        };

        let language = self.language;
        let folder = base_folder(turn).to_owned();
        let rendering = tokio::task::spawn_blocking(move || {
            let marks = |text: &str| match &highlighter {
                Some(highlighter) => highlighter.marks(text),
                None => Vec::new(),
            };
            let copy_label = language.t("turn.copy");
            let renderer = Renderer { marks: &marks, folder: &folder, copy_label: &copy_label, is_whole: false };
            work(Layout::new(&content, renderer, language, prompt_is_edited, reach))
        });
        Ok(rendering.await.map_err(std::io::Error::other)?)
    }
}

/// Where a session's page starts: at the turn asked for, or else at the first match, or else at the top.
fn start_position(turns: &[TurnSummary], asked_id: &str, matching: &HashSet<TurnId>) -> usize {
    let asked = turns.iter().position(|turn| turn.id.as_str() == asked_id);
    let first_match = || turns.iter().position(|turn| matching.contains(&turn.id));
    asked.or_else(first_match).unwrap_or(0)
}

/// The prompts around the one at `start`.
fn outline(turns: &[TurnSummary], start: usize, matching: &HashSet<TurnId>, language: Language) -> Vec<OutlineItem> {
    let first = start.saturating_sub(OUTLINE_ITEMS / 2);
    let mut items = Vec::new();
    for (position, turn) in turns.iter().enumerate().skip(first).take(OUTLINE_ITEMS) {
        items.push(OutlineItem {
            id: turn.id.to_string(),
            number: position + 1,
            prompt: marked_caption(turn, OUTLINE_PROMPT_CHARS, language),
            has_match: matching.contains(&turn.id),
        });
    }
    items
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
    let listed = turn.files.iter().take(LISTED_FILES);
    listed.map(|path| ChangedFile { name: relative_to(path, folder).to_owned(), path: full_path(path, turn) }).collect()
}

/// The folder that paths are shown relative to. A worktree's files are under its own folder, not the project's.
fn base_folder(turn: &TurnSummary) -> &str {
    let is_inside_project = relative_to(&turn.cwd, &turn.project) != turn.cwd;
    let is_plain_subfolder = is_inside_project && !turn.cwd.contains("worktrees");
    if is_plain_subfolder || turn.cwd.is_empty() { &turn.project } else { &turn.cwd }
}
