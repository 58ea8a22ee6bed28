//! The names of archived files.

use std::path::Path;

use recall_model::Agent;

/// The root for files that came from outside any agent's folder: `imported/<agent>/<path>`.
pub const IMPORTED: &str = "imported";

/// An archived file's name: `<machine>/<root>/<path>`, and `.<generation>` if it is an earlier one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileKey(pub(crate) String);

/// A part that the key lacks is empty.
struct Parts<'a> {
    machine: &'a str,
    root: &'a str,
    rest: &'a str,
}

impl FileKey {
    /// A key that was made earlier and kept as text.
    pub fn stored(key: String) -> Self {
        Self(key)
    }

    /// A key that came from elsewhere. `None` unless it names a file inside a machine's folder.
    pub fn checked(key: &str) -> Option<Self> {
        let has_all_parts = key.split('/').count() >= 3;
        if !has_all_parts || !key.split('/').all(is_plain_name) || key.starts_with("rules/") {
            return None;
        }
        Some(Self(key.to_owned()))
    }

    /// The file itself can be renamed, so its lock is one of a fixed set beside it.
    pub(crate) fn lock_name(&self) -> String {
        const LOCKS: u8 = 64;
        let hash = blake3::hash(self.0.as_bytes());
        format!("archive-{}", hash.as_bytes()[0] % LOCKS)
    }

    pub fn on_machine(&self, machine: &str) -> Self {
        let after_machine = &self.0[self.machine().len()..];
        Self(format!("{machine}{after_machine}"))
    }

    pub(crate) fn at_generation(&self, generation: u32) -> Self {
        Self(format!("{}.{generation}", self.0))
    }

    /// Its row in the index.
    pub fn id(&self) -> i64 {
        recall_model::stable_number(&[self.0.as_bytes()])
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn machine(&self) -> &str {
        self.parts().machine
    }

    pub fn root(&self) -> &str {
        self.parts().root
    }

    /// Roots are named `<agent>` or `<agent>-<hash>`.
    pub fn agent(&self) -> Option<Agent> {
        let Parts { root, rest, .. } = self.parts();
        let name = if root == IMPORTED { rest.split('/').next() } else { root.split('-').next() };
        name?.parse().ok()
    }

    /// The source's path under its agent's folder.
    pub fn path(&self) -> &str {
        let path = self.path_with_generation();
        if self.generation().is_none() {
            return path;
        }
        path.rsplit_once('.').map_or(path, |(path, _generation)| path)
    }

    /// `None` for the current one. Side files of other kinds are never read by generation.
    pub fn generation(&self) -> Option<u32> {
        let (name, number) = self.0.rsplit_once('.')?;
        if !name.ends_with(".jsonl") && !name.ends_with(".json") {
            return None;
        }
        number.parse().ok()
    }

    /// The key of the current file, which all of its generations have in common.
    pub fn without_generation(&self) -> Self {
        match self.0.rsplit_once('.') {
            Some((current, _generation)) if self.generation().is_some() => Self(current.to_owned()),
            _ => self.clone(),
        }
    }

    /// Another file under the same agent's folder. `path` may come from a transcript, so it cannot climb.
    pub fn sibling(&self, path: &str) -> Option<Self> {
        let folder = &self.0[..self.0.len() - self.path_with_generation().len()];
        let stays_inside = path.split(['/', '\\']).all(|part| !matches!(part, "" | "." | "..") && !part.contains(':'));
        stays_inside.then(|| Self(format!("{folder}{path}")))
    }

    fn path_with_generation(&self) -> &str {
        let Parts { root, rest, .. } = self.parts();
        if root != IMPORTED {
            return rest;
        }
        rest.split_once('/').map_or(rest, |(_agent, path)| path)
    }

    fn parts(&self) -> Parts<'_> {
        let mut parts = self.0.splitn(3, '/');
        let machine = parts.next().unwrap_or_default();
        let root = parts.next().unwrap_or_default();
        let rest = parts.next().unwrap_or_default();
        Parts { machine, root, rest }
    }
}

fn is_plain_name(part: &str) -> bool {
    let is_special_here = !cfg!(unix) && part.contains(['\\', ':']);
    !matches!(part, "" | "." | "..") && !part.contains('\0') && !is_special_here
}

/// A relative path with `/` between its parts, and `%XX` for each byte that is not UTF-8.
pub fn portable_path(path: &Path) -> String {
    let mut text = String::new();
    for (position, part) in path.iter().enumerate() {
        if position > 0 {
            text.push('/');
        }
        for chunk in part.as_encoded_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
        }
    }
    text
}
