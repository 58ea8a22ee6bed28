//! A file as one turn found it and left it, to compare and to download.

use recall_insight::{
    blame::{Place, changing, find_file},
    versions::{TurnVersions, Version},
};
use recall_model::{Change, FileEdit, text::size};
use recall_render::{Renderer, patch_between};
use recall_service::{FileVersions, ReadRequest, Side, Visit};
use recall_store::{Error, Result};
use tokio::task::spawn_blocking;

use super::{
    Backend, Request,
    display::{marked_caption, origin},
};
use crate::{
    base::at_base,
    page_data::files::{SideView, VersionView},
    route::encoded,
};

const PROMPT_CHARS: usize = 200;

impl Backend {
    pub async fn version(&self, request: &ReadRequest, path: &str, turn: &str, side: Side) -> Result<Vec<u8>> {
        let read = async |visit: Visit| {
            let place = find_file(&visit, &visit.locations.home, path, &visit.scope()).await?;
            let file = versions_back_to(&visit, &place, turn).await?;
            let bytes = visit.bytes_of(visit.turn_among(&file, turn, side).await?, side).await?;
            let unproven = || Error::refused("the history cannot prove that version", "Choose another turn.");
            bytes.map(<[u8]>::to_vec).ok_or_else(unproven)
        };
        self.service.read(request, read).await
    }
}

impl Request {
    pub(super) async fn version_view(&self, place: &Place, turn: &str) -> Result<VersionView> {
        let file = versions_back_to(self.visit(), place, turn).await?;
        let own = self.visit().turn_among(&file, turn, Side::After).await?;
        let sides = [self.side_view(&file, own, Side::Before).await?, self.side_view(&file, own, Side::After).await?];

        let texts = text_of(&own.before).zip(text_of(&own.after));
        let is_whole_file = texts.is_some();
        let path = file.path.clone();
        let own_edits = own.edits.clone();
        let diff_html = spawn_blocking(move || {
            let edits = match texts {
                Some((before, after)) => vec![FileEdit { path, change: change_between(&before, after) }],
                None => own_edits,
            };
            let renderer = Renderer { is_whole: true, ..Renderer::unmarked("", "") };
            edits.iter().map(|edit| renderer.diff(edit, false)).collect()
        });
        Ok(VersionView {
            name: place.inside.clone(),
            turn: own.turn.id.to_string(),
            prompt: marked_caption(&own.turn, PROMPT_CHARS, self.language),
            facts: origin(&own.turn, self.language),
            sides,
            is_whole_file,
            diff_html: diff_html.await?,
        })
    }

    async fn side_view(&self, file: &FileVersions, own: &TurnVersions, side: Side) -> Result<SideView> {
        let version = side.of(own);
        let state = match version {
            Version::Missing => "file.missing",
            Version::Exact(_) => "file.exact",
            Version::ExactButForLineEnds(_) => "file.but_for_line_ends",
            Version::ExactButForErased(_) => "file.but_for_erased",
            Version::Unknown => "file.unknown",
        };
        let bytes = size(version.bytes().map_or(0, <[u8]>::len) as u64);

        let veil = self.visit().redacted()?.source(&own.turn.id).await?.veil;
        let has_secret = text_of(version).is_some_and(|text| veil.shown(text.clone()) != text);
        let name = if side == Side::Before { "before" } else { "after" };
        let query = format!("path={}&turn={}&side={name}&raw={has_secret}", encoded(&file.path), own.turn.id);
        Ok(SideView {
            label: self.language.t(&format!("file.{name}")),
            state: self.language.with(state, &[("size", &bytes)]),
            download: version.bytes().map(|_| at_base(&format!("/version?{query}"))),
            has_secret,
        })
    }
}

/// Those of `turn` and of every later one, since a later turn may prove how it left the file.
async fn versions_back_to(visit: &Visit, place: &Place, turn: &str) -> Result<FileVersions> {
    let id = visit.resolve_turn(turn).await?.id;
    let position = changing(visit, place).await?.iter().position(|changer| changer.id == id);
    visit
        .file_versions(&visit.locations.home, &place.path.to_string_lossy(), position.map_or(0, |later| later + 1))
        .await
}

/// A file that was not there is empty. `None` if the version is not known.
fn text_of(version: &Version) -> Option<String> {
    if *version == Version::Missing {
        return Some(String::new());
    }
    version.bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}

fn change_between(before: &str, after: String) -> Change {
    if before.is_empty() { Change::Write { content: after } } else { patch_between(before, &after) }
}
