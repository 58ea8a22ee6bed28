//! One identity for a folder, however its path is spelled. Every comparison of folders goes through it.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// A folder, or a file, that need not exist. Two are the same despite their Unicode form, their separators, the case
/// of a drive letter, links, and case where the disk ignores it.
#[derive(Clone, Debug)]
pub struct Folder {
    /// As it was written.
    written: String,
    /// With its links followed, as far as it exists.
    real: String,
    ignores_case: bool,
}

impl Folder {
    /// Asks the disk about links and case.
    pub fn at(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let mut folder = Self::named(&path.to_string_lossy());
        if path.is_absolute()
            && let Some(Resolved { real, rest }) = resolve(path)
        {
            folder.ignores_case |= disk_ignores_case(&real);
            folder.real = tidy(&real.join(rest).to_string_lossy());
        }
        folder
    }

    /// Goes by the spelling alone, as it must for another machine's folder.
    pub fn named(path: &str) -> Self {
        let written = tidy(path);
        let is_on_windows = has_drive(&written) || path.starts_with(r"\\");
        Self { real: written.clone(), written, ignores_case: is_on_windows }
    }

    /// Whether a person who types this means a place, as opposed to a project's name.
    pub fn is_path(text: &str) -> bool {
        if text.is_empty() {
            return false;
        }
        let first = text.split(['/', '\\']).next().unwrap_or_default();
        let is_drive = has_drive(first) && first.len() == 2;
        is_drive || matches!(first, "" | "." | ".." | "~")
    }

    pub fn is(&self, other: &Self) -> bool {
        self.path_to(other).is_some_and(|rest| rest.is_empty())
    }

    /// Whether `other` is this folder, or is inside it.
    pub fn contains(&self, other: &Self) -> bool {
        self.path_to(other).is_some()
    }

    /// The way from here down to `other`, with `/` between its parts.
    pub fn path_to<'a>(&self, other: &'a Self) -> Option<&'a str> {
        let ignores_case = self.ignores_case || other.ignores_case;
        for outer in self.spellings().into_iter().filter(|outer| !outer.is_empty()) {
            for inner in other.spellings() {
                if let Some(rest) = strip(inner, outer, ignores_case) {
                    return Some(rest);
                }
            }
        }
        None
    }

    /// As written and with its links followed, in NFC and with `/` between the parts.
    pub fn spellings(&self) -> [&str; 2] {
        [&self.written, &self.real]
    }

    pub fn ignores_case(&self) -> bool {
        self.ignores_case
    }

    /// The one spelling under which it is shown and stored.
    pub fn shown(&self) -> String {
        if has_drive(&self.real) { self.real.replace('/', "\\") } else { self.real.clone() }
    }
}

/// A path, split after the last of its parts that exists.
struct Resolved<'a> {
    /// With its links followed.
    real: PathBuf,
    rest: &'a Path,
}

fn resolve(path: &Path) -> Option<Resolved<'_>> {
    path.ancestors().find_map(|ancestor| {
        let rest = path.strip_prefix(ancestor).ok()?;
        let real = dunce::canonicalize(ancestor).ok()?;
        Some(Resolved { real, rest })
    })
}

/// Whether it is a full path of Windows, which it is on any system.
pub fn is_on_drive(path: &Path) -> bool {
    let path = path.to_string_lossy();
    has_drive(&path) && path[2..].starts_with(['/', '\\'])
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// A path, or part of one, in NFC and with `/` between its parts.
pub fn composed(path: &str) -> String {
    path.replace('\\', "/").nfc().collect()
}

/// Composed, without needless separators, `.` and `..`, and with a capital for a drive's letter.
fn tidy(path: &str) -> String {
    let path = composed(path.trim_start_matches(r"\\?\"));
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }

    let root = if path.starts_with('/') { "/" } else { "" };
    let mut tidy = format!("{root}{}", parts.join("/"));
    if has_drive(&tidy) {
        tidy[..1].make_ascii_uppercase();
    }
    tidy
}

/// What is left of `inner` after `outer`. `None` unless it starts with all of `outer`'s parts.
fn strip<'a>(inner: &'a str, outer: &str, ignores_case: bool) -> Option<&'a str> {
    if inner.is_empty() {
        return None;
    }
    let mut rest = inner;
    for expected in outer.trim_end_matches('/').split('/') {
        let (part, after) = rest.split_once('/').unwrap_or((rest, ""));
        let is_same = part == expected || (ignores_case && part.to_lowercase() == expected.to_lowercase());
        if !is_same {
            return None;
        }
        rest = after;
    }
    Some(rest)
}

/// Whether the nearest name that has letters also leads there in the other case.
#[cfg(unix)]
fn disk_ignores_case(real: &Path) -> bool {
    for folder in real.ancestors() {
        let Some(name) = folder.file_name().and_then(|name| name.to_str()) else { continue };
        let cases = [name.to_ascii_uppercase(), name.to_ascii_lowercase()];
        if let Some(other_case) = cases.into_iter().find(|other| other != name) {
            return is_same_file(&folder.with_file_name(other_case), folder);
        }
    }
    false
}

#[cfg(unix)]
fn is_same_file(one: &Path, other: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let Ok(one) = one.symlink_metadata() else { return false };
    let Ok(other) = other.symlink_metadata() else { return false };
    one.dev() == other.dev() && one.ino() == other.ino()
}

#[cfg(not(unix))]
fn disk_ignores_case(_: &Path) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_folder_has_many_spellings() {
        for (one, other) in [
            ("/work/caf\u{e9}", "/work/cafe\u{301}/"),
            ("/work/shop", "/work/./blog/../shop//"),
            (r"c:\Users\Kim\shop", "C:/users/kim/Shop"),
            (r"\\?\C:\shop", r"C:\shop"),
        ] {
            assert!(Folder::named(one).is(&Folder::named(other)), "{one} {other}");
        }
    }

    #[test]
    fn a_namesake_is_not_inside() {
        let shop = Folder::named("/work/shop");
        let others = ["/work/shop/src", "/work/shop-two", "/work/Shop", "/work", "work/shop", ""];
        assert_eq!(others.map(|path| shop.contains(&Folder::named(path))), [true, false, false, false, false, false]);
        assert!(Folder::named("/").contains(&shop) && !Folder::named("").contains(&shop));
    }

    #[cfg(unix)]
    #[test]
    fn a_link_leads_to_its_folder_even_for_a_path_that_is_gone() {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::create_dir(scratch.path().join("disk")).unwrap();
        std::os::unix::fs::symlink("disk", scratch.path().join("link")).unwrap();
        let gone = Folder::at(scratch.path().join("link/gone"));
        assert_eq!(Folder::at(scratch.path().join("disk")).path_to(&gone), Some("gone"));
    }
}
