//! A file's timeline of diffs.

use std::collections::HashSet;

use recall_insight::blame::{self, Blamed, Confidence, LocatedEdit, Place, Target, full_path};
use recall_model::{
    Filter, TurnSummary,
    text::{printable, relative_to},
};
use recall_render::Renderer;
use recall_store::{Error, Page, Result};

use super::{
    Request,
    display::{fact_line, marked_caption},
    time,
};
use crate::{
    Language,
    address::Address,
    page_data::{FileChange, FileView, RecentFile},
    route::Viewing,
};

const TURNS_PER_PAGE: usize = 8;
const EDITS_PER_TURN: usize = 6;
/// A longer diff is cut here, and whole in its turn.
const LINES_PER_EDIT: usize = 40;
const PROMPT_CHARS: usize = 200;
const RECENT_TURNS: usize = 300;
const RECENT_FILES: usize = 60;

impl Request {
    pub async fn file_view(&self, viewing: &Viewing) -> Result<FileView> {
        let visit = self.visit();
        let typed_path = viewing.path.trim();
        if typed_path.is_empty() {
            return self.recent_files().await;
        }
        let (typed_path, line) = match typed_path.rsplit_once(':') {
            Some((path, line)) if line.parse::<usize>().is_ok() => (path, line),
            _ => (typed_path, viewing.line.trim()),
        };
        // A page has no folder of its own, so a relative path is the end of one.
        let home = &visit.locations.home;
        let place = blame::find_file(visit, home, typed_path, &visit.scope()).await?;
        let target = blame_target(place.clone(), line)?;
        let blamed = target.blame(visit, home).await?;

        let start = viewing.skip.unwrap_or(0);
        let shown: Vec<Blamed> = blamed.iter().skip(start).take(TURNS_PER_PAGE).cloned().collect();
        let shown_turns: Vec<TurnSummary> = shown.iter().map(|blamed| blamed.turn.clone()).collect();
        let edits_by_turn = blame::edits(visit, &place, &shown_turns).await?;

        let timeline = Timeline { language: self.language, is_of_line: matches!(target, Target::Line(..)) };
        // Rendering can take a while, so it keeps off the threads that answer requests.
        let rendering = tokio::task::spawn_blocking(move || {
            let mut changes = Vec::new();
            for (blamed, edits) in shown.iter().zip(&edits_by_turn) {
                changes.push(timeline.change(blamed, edits));
            }
            changes
        });
        let changes = rendering.await.map_err(std::io::Error::other)?;

        let next_start = start.saturating_add(TURNS_PER_PAGE);
        Ok(FileView {
            name: place.inside,
            summary: timeline.summary(blamed.len()),
            changes,
            earlier: (next_start < blamed.len()).then_some(next_start),
            recent: Vec::new(),
        })
    }

    async fn recent_files(&self) -> Result<FileView> {
        let changing_any_file = Filter { file: Some(String::new()), ..Filter::default() };
        let turns = self.visit().turns(&changing_any_file, Page::new(0, RECENT_TURNS)).await?;
        Ok(FileView {
            summary: self.language.t(if turns.is_empty() { "file.none_yet" } else { "file.recent" }),
            recent: files_changed_by(&turns, self.language),
            ..FileView::default()
        })
    }
}

/// The whole file, unless a `line` is given.
fn blame_target(place: Place, line: &str) -> Result<Target> {
    if line.is_empty() {
        return Ok(Target::File(place));
    }
    match line.parse() {
        Ok(number) => Ok(Target::Line(place, number)),
        Err(_) => Err(Error::refused(format!("{line:?} is not a line"), "Give a number.")),
    }
}

/// Describes the turns that changed a file, or that wrote one of its lines.
#[derive(Clone, Copy)]
struct Timeline {
    language: Language,
    is_of_line: bool,
}

impl Timeline {
    fn summary(self, turn_count: usize) -> String {
        if turn_count == 0 {
            return self.language.t(if self.is_of_line { "file.no_line" } else { "file.none" });
        }
        self.language.count(if self.is_of_line { "file.wrote" } else { "file.changed" }, turn_count)
    }

    fn change(self, blamed: &Blamed, edits: &[LocatedEdit]) -> FileChange {
        let turn = &blamed.turn;
        let renderer = Renderer { marks: &|_| Vec::new(), folder: &turn.project, copy_label: "", is_whole: false };
        let diffs = edits.iter().take(EDITS_PER_TURN).map(|located| renderer.short_diff(&located.edit, LINES_PER_EDIT));
        FileChange {
            turn: turn.id.to_string(),
            prompt: marked_caption(turn, PROMPT_CHARS, self.language),
            facts: self.facts(blamed, edits.len()),
            segment: edits.first().map(|located| Address::Segment(located.segment.clone())),
            diff_html: diffs.collect(),
        }
    }

    fn facts(self, blamed: &Blamed, edit_count: usize) -> String {
        let turn = &blamed.turn;
        let mut facts = vec![time::full(turn.at, self.language), turn.agent.title().to_owned()];
        facts.extend(turn.branch.clone());
        if self.is_of_line {
            facts.push(self.language.t(confidence_key(blamed.confidence)));
        }
        if edit_count > EDITS_PER_TURN {
            facts.push(self.language.count("file.more_edits", edit_count - EDITS_PER_TURN));
        }
        fact_line(&facts)
    }
}

fn confidence_key(confidence: Confidence) -> &'static str {
    match confidence {
        Confidence::High => "file.sure",
        Confidence::Medium => "file.likely",
        Confidence::Low => "file.guess",
    }
}

/// Each file once, with the facts of the first of `turns` that changed it.
fn files_changed_by(turns: &[TurnSummary], language: Language) -> Vec<RecentFile> {
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    for turn in turns {
        for edited in &turn.files {
            let path = full_path(edited, turn);
            let is_new = seen.insert(path.clone());
            if !is_new {
                continue;
            }
            let name = printable(relative_to(&path, &turn.project)).into_owned();
            let facts = fact_line(&[turn.project_name.clone(), time::short(turn.at, language)]);
            files.push(RecentFile { name, path, facts });
            if files.len() == RECENT_FILES {
                return files;
            }
        }
    }
    files
}
