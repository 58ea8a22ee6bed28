//! agent-memory-kit's checkout: its episodes become notes, and its lists become settings.

use std::path::{Path, PathBuf};

use recall_agents::AgentFolders;
use recall_config::{DocsSource, Locations, dates, private};
use recall_model::{Agent, Note};
use recall_store::{Result, library::Fact};

use super::{Haul, files_under, variable};

pub const NOTED: &str = "kit-places.json";
const HOOK: &str = "/hooks/claude-recall-hook.py";

/// How many of the spaces and quotes before the hook's name are tried as the start of its path.
const MAX_PATH_STARTS: usize = 8;

pub fn places(locations: &Locations) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = Vec::new();
    folders.extend(variable("AGENT_MEMORY_ROOT"));
    folders.extend(registered_places(locations));
    folders.extend(noted_places(locations));
    folders.push(locations.home.join("agent-memory-kit"));
    folders.retain(|folder| is_checkout(folder));
    folders
}

fn is_checkout(folder: &Path) -> bool {
    folder.is_absolute() && (folder.join("corpus.txt").exists() || folder.join("episodes").exists())
}

/// Guesses from the hook's command. Settings that cannot be read give none.
fn registered_places(locations: &Locations) -> Vec<PathBuf> {
    let settings =
        private::read_text(&locations.active_folder(Agent::Claude).unwrap_or_default().join("settings.json"))
            .unwrap_or_default();
    let mut folders = Vec::new();
    for (end, _) in settings.match_indices(HOOK) {
        // The path may hold spaces, so every place where it could start is tried.
        for (start, _) in settings[..end].rmatch_indices([' ', '"', '\'']).take(MAX_PATH_STARTS) {
            let path = settings[start + 1..end].replacen("${HOME}", "~", 1).replacen("$HOME", "~", 1);
            folders.push(locations.expand(Path::new(&path)));
        }
    }
    folders
}

/// There are none until the hook has been removed.
fn noted_places(locations: &Locations) -> Vec<PathBuf> {
    private::read_own_json(&locations.data.state(NOTED)).unwrap_or_default()
}

pub fn read(folder: &Path) -> Result<Haul> {
    // Every file in it is optional, so only this tells of a folder that cannot be read.
    fs_err::read_dir(folder)?;
    let mut haul = Haul {
        excluded_documents: list(&folder.join("exclude.txt")),
        muted: list(&folder.join("hook-exclude.txt")),
        ..Haul::default()
    };
    for line in list(&folder.join("corpus.txt")) {
        match docs_source(&line, folder) {
            Some(source) => haul.documents.push(source),
            None => haul.skipped.push(format!("corpus.txt has a line that is not tag|glob: {line}")),
        }
    }

    let episodes = folder.join("episodes");
    for file in files_under(&episodes, ".md") {
        match fs_err::read(&file.path) {
            Ok(bytes) => {
                let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
                haul.facts.push(Fact::of_note(&episode(&text)));
            }
            Err(cause) => haul.skipped.push(cause.to_string()),
        }
    }
    // They are notes now, and must not be found a second time as files.
    if !haul.facts.is_empty() && !haul.documents.is_empty() {
        haul.excluded_documents.push(episodes.display().to_string());
    }
    Ok(haul)
}

/// The lines of an optional file, without blank ones and comments.
fn list(path: &Path) -> Vec<String> {
    let text = private::read_text(path).unwrap_or_default();
    let lines = text.lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}

/// `None` unless the line is `tag|glob`.
fn docs_source(line: &str, folder: &Path) -> Option<DocsSource> {
    let (tag, glob) = line.split_once('|')?;
    let glob = glob.trim();
    if glob.is_empty() {
        return None;
    }
    let glob = if glob.starts_with('~') { glob.to_owned() } else { folder.join(glob).display().to_string() };
    Some(DocsSource { glob, tag: tag.trim().to_owned() })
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
