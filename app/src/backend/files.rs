//! A file's timeline of diffs.

use std::collections::HashSet;

use recall_insight::blame::{self, Blamed, Confidence, LineWriters, LocatedEdit, Place, Target, full_path};
use recall_model::{
    Filter, TurnSummary,
    text::{printable, relative_to},
};
use recall_render::{Renderer, ShortDiff, SoughtLine};
use recall_store::{Error, Page, Result};
use tokio::task::spawn_blocking;

use super::{
    Request,
    display::{fact_line, marked_caption},
    paging::{page_asked, page_of, paged},
    time,
};
use crate::{
    Language,
    address::Address,
    page_data::files::{FileChange, FileView, RecentFile},
    route::Viewing,
};

const TURNS_PER_PAGE: usize = 8;
const EDITS_PER_TURN: usize = 6;
/// A longer diff is cut here, and whole on its version's page.
const LINES_PER_EDIT: usize = 40;
const PROMPT_CHARS: usize = 200;
const RECENT_TURNS: usize = 300;
const FILES_PER_PAGE: usize = 50;

impl Request {
    pub async fn file_view(&self, viewing: &Viewing) -> Result<FileView> {
        let visit = self.visit();
        let typed_path = viewing.path.trim();
        if typed_path.is_empty() {
            return self.recent_files(viewing).await;
        }
        let (typed_path, line) = match typed_path.rsplit_once(':') {
            Some((path, line)) if line.parse::<usize>().is_ok() => (path, line),
            _ => (typed_path, viewing.line.trim()),
        };
        // A page has no folder of its own, so a relative path is the end of one.
        let place = blame::find_file(visit, &visit.locations.home, typed_path, &visit.scope()).await?;
        if !viewing.version.is_empty() {
            return self.version_view(&place, &viewing.version).await.map(FileView::Version);
        }

        let (blamed, line) = self.blame(&place, line).await?;
        let total = blamed.len();
        let page = page_asked(viewing, TURNS_PER_PAGE);
        let shown: Vec<Blamed> = blamed.into_iter().skip(page.offset).take(page.limit).collect();
        let shown_turns: Vec<TurnSummary> = shown.iter().map(|blamed| blamed.turn.clone()).collect();
        let edits_by_turn = blame::edits(visit, &place, &shown_turns).await?;

        let timeline = Timeline { language: self.language, line };
        let summary = timeline.summary(total);
        // Rendering can take a while, so it keeps off the threads that answer requests.
        let changes = spawn_blocking(move || {
            let changes = shown.iter().zip(&edits_by_turn).map(|(blamed, edits)| timeline.change(blamed, edits));
            paged(changes, page, total)
        });
        Ok(FileView::Timeline { name: place.inside, summary, changes: changes.await? })
    }

    /// The turns that changed the file, or that wrote its `line` if one is given.
    async fn blame(&self, place: &Place, line: &str) -> Result<(Vec<Blamed>, Option<SoughtLine>)> {
        let visit = self.visit();
        if line.is_empty() {
            return Ok((Target::File(place.clone()).blame(visit, &visit.locations.home).await?, None));
        }
        let number = line.parse().map_err(|_| Error::refused(format!("{line:?} is not a line"), "Give a number."))?;
        let LineWriters { blamed, text } = blame::writing(visit, place, number).await?;
        Ok((blamed, Some(SoughtLine { number, text })))
    }

    async fn recent_files(&self, viewing: &Viewing) -> Result<FileView> {
        let changing_any_file = Filter { file: Some(String::new()), ..Filter::default() };
        let turns = self.visit().turns(&changing_any_file, Page::new(0, RECENT_TURNS)).await?;
        let summary = match turns.len() {
            0 => self.language.t("file.none_yet"),
            RECENT_TURNS => self.language.count("file.recent_only", RECENT_TURNS),
            _ => self.language.t("file.recent"),
        };
        let files = files_changed_by(&turns, self.language);
        Ok(FileView::Recent { summary, files: page_of(files, page_asked(viewing, FILES_PER_PAGE), |file| file) })
    }
}

/// Describes the turns that changed a file, or that wrote one of its lines.
struct Timeline {
    language: Language,
    line: Option<SoughtLine>,
}

impl Timeline {
    fn summary(&self, turn_count: usize) -> String {
        if turn_count == 0 {
            return self.language.t(match &self.line {
                None => "file.none",
                Some(SoughtLine { text: None, .. }) => "file.gone",
                Some(_) => "file.no_line",
            });
        }
        self.language.count(if self.line.is_some() { "file.wrote" } else { "file.changed" }, turn_count)
    }

    /// If any edit has the line that is sought, only those that have it are shown.
    fn change(&self, blamed: &Blamed, edits: &[LocatedEdit]) -> FileChange {
        let turn = &blamed.turn;
        let renderer = Renderer::unmarked(&turn.project, "");
        let diff = |located: &LocatedEdit| renderer.short_diff(&located.edit, LINES_PER_EDIT, self.line.as_ref());
        let has_line =
            |located: &&LocatedEdit| self.line.as_ref().is_some_and(|line| line.is_written_by(&located.edit));
        let mut shown: Vec<&LocatedEdit> = edits.iter().filter(has_line).collect();
        if shown.is_empty() {
            shown = edits.iter().collect();
        }
        shown.truncate(EDITS_PER_TURN);

        let diffs: Vec<ShortDiff> = shown.iter().copied().map(diff).collect();
        FileChange {
            turn: turn.id.to_string(),
            prompt: marked_caption(turn, PROMPT_CHARS, self.language),
            facts: self.facts(blamed, edits.len() - shown.len()),
            segment: shown.first().map(|located| Address::Segment(located.segment.clone())),
            is_cut: shown.len() < edits.len() || diffs.iter().any(|diff| diff.is_cut),
            diff_html: diffs.into_iter().map(|diff| diff.html).collect(),
        }
    }

    fn facts(&self, blamed: &Blamed, other_edits: usize) -> String {
        let turn = &blamed.turn;
        let mut facts = vec![time::full(turn.at, self.language), turn.agent.title().to_owned()];
        facts.extend(turn.branch.clone());
        if self.line.is_some() {
            facts.push(self.language.t(confidence_key(blamed.confidence)));
        }
        if other_edits > 0 {
            facts.push(self.language.count("file.more_edits", other_edits));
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
            let name = printable(relative_to(edited, &turn.project)).into_owned();
            let facts = fact_line(&[turn.project_name.clone(), time::short(turn.at, language)]);
            files.push(RecentFile { name, path, facts });
        }
    }
    files
}
