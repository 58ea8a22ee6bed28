//! agent-memory-kit's checkout: its episodes become notes, and its lists become settings.

use std::path::{Path, PathBuf};

use recall_agents::AgentFolders;
use recall_config::{DocsSource, Locations, dates};
use recall_model::{Agent, Note};
use recall_store::{Result, library::Fact};

use super::{Haul, files_under, variable};

pub const NOTED: &str = "kit-places.json";
const HOOK: &str = "/hooks/claude-recall-hook.py";

pub fn places(locations: &Locations) -> Vec<PathBuf> {
    let settings = recall_config::private::read_text(&locations.active_folder(Agent::Claude).join("settings.json"))
        .unwrap_or_default();
    let registered = settings.match_indices(HOOK).flat_map(|(end, _)| {
        // The path may hold spaces, so every place where it could start is tried.
        let starts = settings[..end].rmatch_indices([' ', '"', '\'']).take(8);
        starts
            .map(|(start, _)| {
                locations
                    .expand(settings[start + 1..end].replacen("${HOME}", "~", 1).replacen("$HOME", "~", 1).as_ref())
            })
            .collect::<Vec<_>>()
    });
    let noted: Vec<PathBuf> =
        serde_json::from_slice(&fs_err::read(locations.data.state(NOTED)).unwrap_or_default()).unwrap_or_default();
    let folders = variable("AGENT_MEMORY_ROOT")
        .into_iter()
        .chain(registered)
        .chain(noted)
        .chain([locations.home.join("agent-memory-kit")]);
    folders
        .filter(|folder| {
            folder.is_absolute() && ["corpus.txt", "episodes"].iter().any(|name| folder.join(name).exists())
        })
        .collect()
}

pub fn read(folder: &Path) -> Result<Haul> {
    fs_err::read_dir(folder)?;
    let list = |name: &str| {
        let text = recall_config::private::read_text(&folder.join(name)).unwrap_or_default();
        text.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let mut haul = Haul { excluded_documents: list("exclude.txt"), muted: list("hook-exclude.txt"), ..Haul::default() };
    let episodes = folder.join("episodes");
    for line in list("corpus.txt") {
        match line.split_once('|').map(|(tag, glob)| (tag.trim(), glob.trim())) {
            Some((tag, glob)) if !glob.is_empty() => {
                let glob =
                    if glob.starts_with('~') { glob.to_owned() } else { folder.join(glob).display().to_string() };
                haul.documents.push(DocsSource { glob, tag: tag.to_owned() });
            }
            _ => haul.skipped.push(format!("corpus.txt has a line that is not tag|glob: {line}")),
        }
    }
    for (path, _) in files_under(&episodes, ".md") {
        match fs_err::read(&path) {
            Ok(bytes) => {
                haul.facts.push(Fact::of_note(&episode(&String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))))
            }
            Err(cause) => haul.skipped.push(cause.to_string()),
        }
    }
    // They are notes now, and must not be found a second time as files.
    haul.excluded_documents
        .extend((!haul.facts.is_empty() && !haul.documents.is_empty()).then(|| episodes.display().to_string()));
    Ok(haul)
}

fn episode(file: &str) -> Note {
    let (front, text) = file.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")).unwrap_or(("", file));
    let field = |name: &str| {
        front.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap_or_default().trim()
    };
    let tags = field("tags").trim_matches(['[', ']']).split(',').map(str::trim).filter(|tag| !tag.is_empty());
    Note {
        text: text.trim().to_owned(),
        source: field("source").to_owned(),
        evidence: field("evidence").to_owned(),
        tags: tags.map(str::to_owned).collect(),
        project: String::new(),
        at: dates::since(recall_model::text::head(field("date"), 10)).unwrap_or(0),
    }
}
