//! Changes a file that belongs to someone else: its key order, layout, mode and symlink stay, a
//! copy is kept, and the new content arrives all at once.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use recall_config::{DataFolder, dates, durable, private};
use recall_store::Error;
use serde::Serialize;
use serde_json::{Map, Value, ser::PrettyFormatter};

const USUAL_INDENT: &str = "  ";

pub struct Edit {
    pub path: PathBuf,
    /// What was read, if there was a file.
    pub old: Option<Vec<u8>>,
    /// `None` removes the file.
    pub new: Option<Vec<u8>>,
}

pub struct JsonFile {
    pub object: Map<String, Value>,
    as_read: Map<String, Value>,
    path: PathBuf,
    text: Option<String>,
}

pub fn not_understood(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::refused(
        format!("{} cannot be understood: {cause}", path.display()),
        "Correct the file, then try again. Nothing was changed.",
    )
}

impl JsonFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = private::if_present(fs_err::read_to_string(path))?;
        // `text` keeps its byte order mark, so that an edit can put it back.
        let json = private::decode(text.as_deref().unwrap_or_default().as_bytes());
        let object: Map<String, Value> = match json.trim() {
            "" => Map::new(),
            json => serde_json::from_str(json).map_err(|error| not_understood(path, error))?,
        };
        Ok(Self { as_read: object.clone(), object, path: path.to_owned(), text })
    }

    /// `None` if nothing changed.
    pub fn into_edit(self) -> Result<Option<Edit>> {
        if self.object == self.as_read {
            return Ok(None);
        }
        // A new file ends in a line break.
        let new = laid_out_like(self.text.as_deref().unwrap_or("\n"), &self.object)?;
        Ok(Some(Edit { path: self.path, old: self.text.map(String::into_bytes), new: Some(new.into_bytes()) }))
    }

    /// Like [`Self::into_edit`], but a file that the change leaves empty is removed, unless it is a link.
    pub fn into_edit_or_removal(self) -> Result<Option<Edit>> {
        let should_vanish = self.object.is_empty() && !self.path.is_symlink();
        let Some(mut edit) = self.into_edit()? else { return Ok(None) };
        if should_vanish {
            edit.new = None;
        }
        Ok(Some(edit))
    }
}

/// `object` as JSON, with the indent, the byte order mark and the line ends of `old`.
fn laid_out_like(old: &str, object: &Map<String, Value>) -> Result<String> {
    let mut json = Vec::new();
    let layout = PrettyFormatter::with_indent(indent_of(old).as_bytes());
    object.serialize(&mut serde_json::Serializer::with_formatter(&mut json, layout))?;

    let mut new = String::from_utf8(json)?;
    if old.starts_with('\u{feff}') {
        new.insert(0, '\u{feff}');
    }
    if old.ends_with('\n') {
        new.push('\n');
    }
    if old.contains("\r\n") {
        new = new.replace('\n', "\r\n");
    }
    Ok(new)
}

fn indent_of(json: &str) -> &str {
    let second_line = json.lines().nth(1).unwrap_or_default();
    let width = second_line.len() - second_line.trim_start().len();
    if width == 0 { USUAL_INDENT } else { &second_line[..width] }
}

impl Edit {
    pub fn apply(self, data: &DataFolder) -> Result<()> {
        if private::if_present(fs_err::read(&self.path))? != self.old {
            let problem = format!("{} changed while Recall was working on it", self.path.display());
            return Err(Error::refused(problem, "Try again.").into());
        }
        if let Some(old) = &self.old {
            private::write(&copies_folder(data).join(name_of_copy(&self.path)), old)?;
        }
        match &self.new {
            Some(new) => replace(&self.path, new).with_context(|| format!("failed to write {}", self.path.display())),
            None => Ok(private::remove(&self.path)?),
        }
    }
}

/// `<time>-<folder>-<file>`.
fn name_of_copy(path: &Path) -> String {
    let mut parts = path.iter().rev();
    let file = parts.next().unwrap_or_default().to_string_lossy();
    let folder = parts.next().unwrap_or_default().to_string_lossy();
    format!("{}-{}-{file}", dates::now(), folder.trim_start_matches('.'))
}

pub fn copies_folder(data: &DataFolder) -> PathBuf {
    data.join("backups").join("settings")
}

/// An agent's settings can hold its keys, so no copy outlasts the installation. A retired skill's folder stays.
pub fn remove_copies(data: &DataFolder) -> Result<()> {
    for copy in private::list(&copies_folder(data))?.iter().filter(|path| path.is_file()) {
        private::remove(copy)?;
    }
    Ok(())
}

fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let real = link_target(path);
    let folder = real.with_file_name("");
    private::create_folder(&folder)?;

    let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
    draft.write_all(content)?;
    if let Ok(old) = real.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }

    durable::flush(draft.as_file())?;
    private::move_into_place(draft, &real)?;
    Ok(durable::flush_folder(&folder)?)
}

/// Where `path` leads, even if nothing is there yet.
fn link_target(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    match path.read_link() {
        Ok(target) => path.with_file_name("").join(target),
        Err(_) => path.to_owned(),
    }
}
