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
        let old = self.text.as_deref().unwrap_or("\n");
        let indent = old
            .lines()
            .nth(1)
            .map(|line| &line[..line.len() - line.trim_start().len()])
            .filter(|indent| !indent.is_empty());
        let mut json = Vec::new();
        let layout = PrettyFormatter::with_indent(indent.unwrap_or("  ").as_bytes());
        self.object.serialize(&mut serde_json::Serializer::with_formatter(&mut json, layout))?;
        let (start, end) =
            (if old.starts_with('\u{feff}') { "\u{feff}" } else { "" }, if old.ends_with('\n') { "\n" } else { "" });
        let new = format!("{start}{}{end}", String::from_utf8(json)?)
            .replace('\n', if old.contains("\r\n") { "\r\n" } else { "\n" });
        Ok(Some(Edit { path: self.path, old: self.text.map(String::into_bytes), new: Some(new.into_bytes()) }))
    }
}

impl Edit {
    pub fn apply(self, data: &DataFolder) -> Result<()> {
        if private::if_present(fs_err::read(&self.path))? != self.old {
            return Err(Error::refused(
                format!("{} changed while Recall was working on it", self.path.display()),
                "Try again.",
            )
            .into());
        }
        if let Some(old) = &self.old {
            let name: Vec<_> = self.path.iter().rev().take(2).map(|part| part.to_string_lossy()).collect();
            let name = format!("{}-{}-{}", dates::now(), name[1].trim_start_matches('.'), name[0]);
            private::write(&copies_folder(data).join(name), old)?;
        }
        match &self.new {
            Some(new) => replace(&self.path, new).with_context(|| format!("failed to write {}", self.path.display())),
            None => Ok(private::remove(&self.path)?),
        }
    }
}

fn copies_folder(data: &DataFolder) -> PathBuf {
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
    let dangling = || path.read_link().map_or_else(|_| path.to_owned(), |target| path.with_file_name("").join(target));
    let real = path.canonicalize().unwrap_or_else(|_| dangling());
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
