//! Changes a file that belongs to someone else: its comments, layout, mode and symlink stay, a
//! copy is kept, and the new content arrives all at once.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use recall_config::{DataFolder, dates, durable, private};
use recall_store::Error;
use serde_json::{Map, Value};

use super::json_text;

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
    /// As strict JSON.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_as(path, false)
    }

    /// A file that its agent would refuse is refused here too.
    pub fn read_as(path: &Path, takes_comments: bool) -> Result<Self> {
        let text = private::if_present(fs_err::read_to_string(path))?;
        // `text` keeps its byte order mark, so that an edit can put it back.
        let json = private::decode(text.as_deref().unwrap_or_default().as_bytes());
        let object: Map<String, Value> = match json.trim() {
            "" => Map::new(),
            _ if takes_comments => {
                json_text::parse_with_comments(&json).map_err(|error| not_understood(path, error))?
            }
            json => serde_json::from_str(json).map_err(|error| not_understood(path, error))?,
        };
        Ok(Self { as_read: object.clone(), object, path: path.to_owned(), text })
    }

    /// `key` has a dot between the keys that lead to it.
    pub fn set(&mut self, key: &str, value: Value) -> Result<()> {
        let (parents, name) = key.rsplit_once('.').unwrap_or(("", key));
        let mut object = &mut self.object;
        for parent in parents.split_terminator('.') {
            let inner = object.entry(parent).or_insert(Value::Object(Map::new())).as_object_mut();
            object = inner.ok_or_else(|| not_understood(&self.path, format!("`{parent}` has an unexpected type")))?;
        }
        object.insert(name.to_owned(), value);
        Ok(())
    }

    /// `None` if nothing changed.
    pub fn into_edit(self) -> Result<Option<Edit>> {
        if self.object == self.as_read {
            return Ok(None);
        }
        let old = self.text.as_deref().unwrap_or_default();
        let json = old.trim_start_matches('\u{feff}');
        let byte_order_mark = &old[..old.len() - json.len()];
        let changed = if json.trim().is_empty() {
            format!("{:#}\n", Value::Object(self.object))
        } else {
            json_text::changed(json, &self.as_read, &self.object).map_err(|cause| not_understood(&self.path, cause))?
        };
        let new = format!("{byte_order_mark}{changed}");
        Ok(Some(Edit { path: self.path, old: self.text.map(String::into_bytes), new: Some(new.into_bytes()) }))
    }

    /// Like [`Self::into_edit`], but a file that the change leaves empty is removed, unless it is a link.
    pub fn into_edit_or_removal(self) -> Result<Option<Edit>> {
        let is_link = self.path.is_symlink();
        let Some(mut edit) = self.into_edit()? else { return Ok(None) };
        // A comment is still worth keeping.
        let is_empty = edit.new.iter().flatten().all(|byte| byte.is_ascii_whitespace() || b"{}".contains(byte));
        if is_empty && !is_link {
            edit.new = None;
        }
        Ok(Some(edit))
    }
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
