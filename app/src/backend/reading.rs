//! Turns and sessions for the reader.

use std::collections::HashSet;

use recall_config::Locations;
use recall_history::{Content, content};
use recall_model::{
    Filter, Match, Segment, SegmentKind, SessionKey, TurnId, TurnSummary,
    text::{one_line, printable, relative_to},
};
use recall_service::Visit;
use recall_store::{Error, Page, Resolved, Result};

use super::{
    Backend, Request,
    layout::{Layout, PROMPT, segment_at},
    time,
};
use crate::{
    data::{Block, OutlineItem, SessionHead, SessionPage, Sought, Source, StepBody, Text, TurnPage, TurnView},
    route::Reading,
};

/// A page of a session ends at whichever comes first.
const TURNS_PER_PAGE: usize = 10;
const BLOCKS_PER_PAGE: usize = 200;
const OUTLINE_ITEMS: usize = 400;
const LISTED_FILES: usize = 30;

/// The path that stands for all of a response's prose.
const RESPONSE: &str = "r";

impl Request {
    pub async fn turn_page(&self, id: &str, sought: &Sought, reading: &Reading) -> Result<TurnPage> {
        let turn = self.store().resolve_turn(id).await?;
        let place = self.store().place(&turn).await?;
        let forked_from = self.store().session(&turn.session()).await.ok().and_then(|session| session.forked_from);
        Ok(TurnPage {
            session: self.head(&turn, place.count, forked_from.filter(|_| place.number == 1)),
            turn: self.turn_view(&turn, sought, reading).await?,
            number: place.number,
            previous: place.previous.map(|id| id.to_string()),
            next: place.next.map(|id| id.to_string()),
        })
    }

    pub async fn session_page(&self, id: &str, sought: &Sought, reading: &Reading) -> Result<SessionPage> {
        let Resolved::Session(id) = self.store().resolve(id).await? else { return Err(Error::NotFound(id.to_owned())) };
        let (session, all) = (self.store().session(&id).await?, self.store().session_turns(&id, Page::ALL).await?);
        let matching = self.matching_turns(&id, sought).await?;
        let asked = all.iter().position(|turn| turn.id.as_str() == reading.from);
        let start = asked.or_else(|| all.iter().position(|turn| matching.contains(&turn.id))).unwrap_or(0);
        let mut turns: Vec<TurnView> = Vec::new();
        for turn in all.iter().skip(start).take(TURNS_PER_PAGE) {
            if turns.iter().map(|turn| turn.blocks.len()).sum::<usize>() < BLOCKS_PER_PAGE {
                let reading = Reading {
                    open: if turns.is_empty() { reading.open.clone() } else { String::new() },
                    ..reading.clone()
                };
                let view = self.turn_view(turn, sought, &reading).await?;
                turns.push(TurnView { target: view.target.clone().filter(|_| turns.is_empty()), ..view });
            }
        }
        let item = |(position, turn): (usize, &TurnSummary)| OutlineItem {
            id: turn.id.to_string(),
            number: position + 1,
            prompt: printable(&one_line(&turn.prompt, 90)).into_owned(),
            has_match: matching.contains(&turn.id),
        };
        let id_at = |position: usize| all.get(position).map(|turn| turn.id.to_string());
        Ok(SessionPage {
            session: self.head(
                all.first().ok_or(Error::NotFound(id.session_id))?,
                all.len(),
                session.forked_from.filter(|_| start == 0),
            ),
            outline: all
                .iter()
                .enumerate()
                .skip(start.saturating_sub(OUTLINE_ITEMS / 2))
                .take(OUTLINE_ITEMS)
                .map(item)
                .collect(),
            earlier: id_at(start.saturating_sub(TURNS_PER_PAGE)).filter(|_| start > 0),
            later: id_at(start + turns.len()),
            turns,
        })
    }

    fn head(&self, turn: &TurnSummary, turn_count: usize, forked_from: Option<String>) -> SessionHead {
        let mut resume = ["recall", "resume"].map(str::to_owned).to_vec();
        let data = self.store().folder().path();
        if !Locations::from_environment(None).is_ok_and(|usual| usual.data.path() == data) {
            resume.extend([recall_config::HOME_FLAG.to_owned(), data.display().to_string()]);
        }
        // A session's id is the agent's text, and a turn's is plain hex.
        let is_plain = turn.session_handle == turn.session_id
            && turn.session_id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && turn.session_id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        resume.push(if is_plain { turn.session_id.clone() } else { turn.id.to_string() });
        SessionHead {
            resume: turn
                .has_transcript
                .then(|| recall_setup::install::shell::line(&resume, self.store().locations.platform)),
            id: turn.session_handle.clone(),
            title: printable(&turn.session_title).into_owned(),
            project: turn.project.clone(),
            project_name: turn.project_name.clone(),
            turn_count,
            forked_from,
        }
    }

    async fn matching_turns(&self, session: &SessionKey, sought: &Sought) -> Result<HashSet<TurnId>> {
        if sought.q.trim().is_empty() {
            return Ok(HashSet::new());
        }
        let search = sought.search(Filter::of_session(session));
        let hits = self.store().search(&search, Page::new(0, OUTLINE_ITEMS)).await?.hits;
        Ok(hits.into_iter().filter(|hit| hit.matched == Match::All).map(|hit| hit.turn.id).collect())
    }

    async fn turn_view(&self, turn: &TurnSummary, sought: &Sought, reading: &Reading) -> Result<TurnView> {
        let open = reading.open.clone();
        let (prompt, mut blocks, target) = self.lay_out(turn, sought, move |layout| layout.turn(&open)).await?;
        if !reading.brief.is_empty() {
            blocks = blocks.into_iter().rfind(|block| matches!(block, Block::Prose(_))).into_iter().collect();
        }
        let tokens = Some(turn.tokens.total()).filter(|tokens| *tokens > 0);
        let facts = [
            Some(time::full(turn.at, self.language)),
            time::duration(turn.ended_at - turn.at, self.language),
            Some(turn.model.clone().unwrap_or_else(|| turn.agent.title().to_owned())),
            turn.branch.clone(),
            turn.machine_name
                .clone()
                .or_else(|| Some(turn.machine.clone()).filter(|machine| !self.store().archive.is_own(machine))),
            tokens.map(|tokens| self.language.with("turn.tokens", &[("n", &rounded(tokens))])),
        ];
        Ok(TurnView {
            id: turn.id.to_string(),
            prompt,
            facts: facts.into_iter().flatten().map(|fact| printable(&one_line(&fact, 80)).into_owned()).collect(),
            bookmarked: turn.bookmarked,
            rewound: turn.rewound,
            deleted: turn.deleted,
            has_transcript: turn.has_transcript,
            is_live: time::is_recent(turn.ended_at),
            tags: turn.tags.clone(),
            note: turn.note.clone().unwrap_or_default(),
            blocks,
            files: turn
                .files
                .iter()
                .take(LISTED_FILES)
                .map(|path| (relative_to(path, folder(turn)).to_owned(), recall_insight::blame::full_path(path, turn)))
                .collect(),
            commits: turn.commits.clone(),
            outvoted_edits: self.store().outvoted_edits(&turn.id).await?,
            target,
        })
    }

    pub async fn source(&self, turn: &str, path: &str) -> Result<Source> {
        source(self.store(), turn, path).await
    }

    pub async fn step_body(&self, turn: &str, path: &str, sought: &Sought) -> Result<StepBody> {
        let (turn, asked) = (self.store().resolve_turn(turn).await?, path.to_owned());
        self.lay_out(&turn, sought, move |layout| layout.step_at(&asked))
            .await?
            .ok_or_else(|| Error::NotFound(path.to_owned()))
    }

    pub async fn text_page(&self, turn: &str, path: &str, offset: usize, sought: &Sought) -> Result<Text> {
        let (turn, asked) = (self.store().resolve_turn(turn).await?, path.to_owned());
        self.lay_out(&turn, sought, move |layout| layout.text_at(&asked, offset))
            .await?
            .ok_or_else(|| Error::NotFound(path.to_owned()))
    }

    /// Rendering can take a while, so it keeps off the threads that answer requests.
    async fn lay_out<T: Send + 'static>(
        &self,
        turn: &TurnSummary,
        sought: &Sought,
        work: impl FnOnce(Layout<'_>) -> T + Send + 'static,
    ) -> Result<T> {
        let mut content = content(self.store(), &turn.id).await?;
        if turn.edited {
            content.prompt.clone_from(&turn.prompt);
        }
        // An expression that is half typed marks nothing; the list says what is wrong with it.
        let highlighter = sought.search(Filter::default()).highlighter().ok().filter(|_| !sought.q.trim().is_empty());
        let (language, folder, is_edited, in_output) =
            (self.language, folder(turn).to_owned(), turn.edited, !sought.mode.is_empty());
        let laid_out = tokio::task::spawn_blocking(move || {
            let marks =
                |text: &str| highlighter.as_ref().map(|highlighter| highlighter.marks(text)).unwrap_or_default();
            let renderer = recall_render::Renderer {
                marks: &marks,
                folder: &folder,
                copy_label: &language.t("turn.copy"),
                is_whole: false,
            };
            work(Layout::new(&content, renderer, language, is_edited, highlighter.is_some().then_some(in_output)))
        });
        Ok(laid_out.await.map_err(std::io::Error::other)?)
    }
}

impl Backend {
    pub async fn segment(&self, turn: &str, path: &str) -> Result<Segment> {
        self.read(async |visit| segment(&visit, turn, path).await).await
    }

    pub async fn plain_text(&self, turn: &str, path: &str) -> Result<String> {
        Ok(self.read(async |visit| source(&visit, turn, path).await).await?.text)
    }
}

/// The text at `path` as it was written, or as it was edited.
async fn source(history: &Visit, turn: &str, path: &str) -> Result<Source> {
    let turn = history.resolve_turn(turn).await?;
    let Content { prompt, segments, .. } = content(history, &turn.id).await?;
    Ok(match path {
        PROMPT if turn.edited => Source { text: turn.prompt, original: Some(prompt) },
        PROMPT => Source { text: prompt, original: None },
        RESPONSE => {
            let prose: Vec<_> = segments
                .iter()
                .filter(|segment| segment.kind == SegmentKind::Text)
                .map(|segment| segment.body.trim())
                .collect();
            Source { text: prose.join("\n\n"), original: None }
        }
        _ => found(&segments, path).map(|segment| Source { text: segment.body, original: segment.original })?,
    })
}

pub(super) async fn segment(history: &Visit, turn: &str, path: &str) -> Result<Segment> {
    let turn = history.resolve_turn(turn).await?;
    found(&content(history, &turn.id).await?.segments, path)
}

fn found(segments: &[Segment], path: &str) -> Result<Segment> {
    segment_at(segments, path)
        .map(|(siblings, position)| siblings[position].clone())
        .ok_or_else(|| Error::NotFound(path.to_owned()))
}

/// A worktree's files are under its own folder, not the project's.
fn folder(turn: &TurnSummary) -> &str {
    let is_subfolder = relative_to(&turn.cwd, &turn.project) != turn.cwd && !turn.cwd.contains("worktrees");
    if is_subfolder || turn.cwd.is_empty() { &turn.project } else { &turn.cwd }
}

/// Such as `950`, `12K` or `7.5M`.
pub(super) fn rounded(count: i64) -> String {
    recall_model::text::size(count as u64).replace([' ', 'B'], "").replace('G', "B")
}
