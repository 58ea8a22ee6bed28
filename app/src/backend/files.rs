//! A file's timeline of diffs.

use std::collections::HashSet;

use recall_insight::blame::{self, Blamed, Confidence, Place, Target, full_path};
use recall_model::{
    FileEdit, Filter,
    text::{one_line, printable, relative_to},
};
use recall_render::Renderer;
use recall_store::{Error, Page, Result};

use super::{Request, time};
use crate::{
    page_data::{FileChange, FileView},
    route::Viewing,
};

const TURNS_PER_PAGE: usize = 8;
const EDITS_PER_TURN: usize = 6;
/// A longer diff is cut here, and whole in its turn.
const LINES_PER_EDIT: usize = 40;
const RECENT_TURNS: usize = 300;
const RECENT_FILES: usize = 60;

impl Request {
    pub async fn file_view(&self, viewing: &Viewing) -> Result<FileView> {
        let (store, language, path) = (self.store(), self.language, viewing.path.trim());
        if path.is_empty() {
            return self.recent_files().await;
        }
        let path = store.locations.expand(path.as_ref());
        let place = Place::of(store, &path).await?;
        let target = match viewing.line.trim() {
            "" => Target::File(place.clone()),
            line => Target::Line(
                place.clone(),
                line.parse().map_err(|_| Error::refused(format!("{line:?} is not a line"), "Give a number."))?,
            ),
        };
        let (all, start) = (target.blame(store, &path).await?, viewing.skip.parse().unwrap_or(0));
        let page: Vec<_> = all.iter().skip(start).take(TURNS_PER_PAGE).cloned().collect();
        let edits =
            blame::edits(store, &place, &page.iter().map(|found| found.turn.clone()).collect::<Vec<_>>()).await?;
        let is_line = matches!(target, Target::Line(..));
        let change = move |(Blamed { turn, confidence }, edits): (Blamed, Vec<(String, FileEdit)>)| {
            let renderer = Renderer { marks: &|_| Vec::new(), folder: &turn.project, copy_label: "", is_whole: false };
            let sureness = match confidence {
                Confidence::High => "file.sure",
                Confidence::Medium => "file.likely",
                Confidence::Low => "file.guess",
            };
            let more = edits
                .len()
                .checked_sub(EDITS_PER_TURN)
                .filter(|more| *more > 0)
                .map(|more| language.count("file.more_edits", more));
            let facts = [
                Some(time::full(turn.at, language)),
                Some(turn.agent.title().to_owned()),
                turn.branch.clone(),
                is_line.then(|| language.t(sureness)),
                more,
            ];
            FileChange {
                turn: turn.id.to_string(),
                prompt: printable(&one_line(&turn.prompt, 200)).into_owned(),
                facts: printable(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")).into_owned(),
                segment: edits.first().map(|(segment, _)| segment.clone()).unwrap_or_default(),
                diff_html: edits
                    .iter()
                    .take(EDITS_PER_TURN)
                    .map(|(_, edit)| renderer.short_diff(edit, LINES_PER_EDIT))
                    .collect(),
            }
        };
        let changes = tokio::task::spawn_blocking(move || page.into_iter().zip(edits).map(change).collect())
            .await
            .map_err(std::io::Error::other)?;
        let summary = match (all.len(), is_line) {
            (0, true) => language.t("file.no_line"),
            (0, false) => language.t("file.none"),
            (count, true) => language.count("file.wrote", count),
            (count, false) => language.count("file.changed", count),
        };
        Ok(FileView {
            name: place.inside,
            summary,
            changes,
            earlier: Some(start.saturating_add(TURNS_PER_PAGE)).filter(|next| *next < all.len()),
            recent: Vec::new(),
        })
    }

    async fn recent_files(&self) -> Result<FileView> {
        let turns = self
            .store()
            .turns(&Filter { file: Some(String::new()), ..Filter::default() }, Page::new(0, RECENT_TURNS))
            .await?;
        let files = turns.iter().flat_map(|turn| turn.files.iter().map(move |path| (full_path(path, turn), turn)));
        let mut seen = HashSet::new();
        let recent = files.filter(|(path, _)| seen.insert(path.clone())).take(RECENT_FILES).map(|(path, turn)| {
            let facts = format!("{} · {}", turn.project_name, time::short(turn.at, self.language));
            [printable(relative_to(&path, &turn.project)).into_owned(), path, printable(&facts).into_owned()]
        });
        Ok(FileView {
            summary: self.language.t(if turns.is_empty() { "file.none_yet" } else { "file.recent" }),
            recent: recent.collect(),
            ..FileView::default()
        })
    }
}
