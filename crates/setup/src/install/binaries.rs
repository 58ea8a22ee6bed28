//! Copies of the three programs in the data folder. They outlive the checkout, and macOS lets a
//! launchd job read them there, which it silently does not in Documents, Desktop or Downloads.

use std::{
    env::consts::EXE_SUFFIX,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use anyhow::Result;
use recall_config::{DataFolder, Platform, durable, private};
use recall_store::Error;
use serde::{Deserialize, Serialize};

pub const MAIN: &str = "recall";
pub const HOOK: &str = "recall-hook";
pub const SWEEP: &str = "recall-sweep";
const ALL: [&str; 3] = [MAIN, HOOK, SWEEP];

/// The originals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Binaries {
    pub folder: PathBuf,
    stamps: Vec<Stamp>,
    /// The first release did not record it.
    #[serde(default)]
    version: Vec<u32>,
}

/// A program's size and time, which the hook can compare at no cost. It is stored as a pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u64, u128)", into = "(u64, u128)")]
struct Stamp {
    size: u64,
    modified_millis: u128,
}

impl From<(u64, u128)> for Stamp {
    fn from((size, modified_millis): (u64, u128)) -> Self {
        Self { size, modified_millis }
    }
}

impl From<Stamp> for (u64, u128) {
    fn from(stamp: Stamp) -> Self {
        (stamp.size, stamp.modified_millis)
    }
}

pub fn copy_of(data: &DataFolder, name: &str) -> PathBuf {
    program(&data.join("bin"), name)
}

fn program(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{EXE_SUFFIX}"))
}

/// `None` unless all three programs are there.
fn stamps(folder: &Path) -> Option<Vec<Stamp>> {
    ALL.iter().map(|name| stamp(&program(folder, name))).collect()
}

fn stamp(program: &Path) -> Option<Stamp> {
    let file = program.metadata().ok()?;
    let modified = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(Stamp { size: file.len(), modified_millis: modified.as_millis() })
}

impl Binaries {
    pub fn beside_this_program() -> Result<Self> {
        let folder = dunce::canonicalize(std::env::current_exe()?)?.with_file_name("");
        let Some(stamps) = stamps(&folder) else {
            let problem = format!("{HOOK} and {SWEEP} are not both in {}", folder.display());
            return Err(Error::refused(problem, "Keep the three programs together.").into());
        };
        let version = env!("CARGO_PKG_VERSION").split('.').map_while(|part| part.parse().ok()).collect();
        Ok(Self { folder, stamps, version })
    }

    /// Whether these are an upgrade of `installed`. Homebrew, mise and Nix give each version a folder of its own.
    pub fn succeed(&self, installed: &Self, data: &DataFolder) -> bool {
        if self.folder == installed.folder {
            return installed.are_ahead_of_copies(data);
        }
        // The install script puts links in place of programs that were unpacked by hand.
        let now_leads_to = dunce::canonicalize(program(&installed.folder, MAIN));
        if now_leads_to.is_ok_and(|target| target == program(&self.folder, MAIN)) {
            return true;
        }
        let are_the_copies = dunce::canonicalize(data.join("bin")).is_ok_and(|copies| copies == self.folder);
        let is_newer = self.version > installed.version;
        let has_replaced_them = self.version == installed.version && stamps(&installed.folder).is_none();
        !are_the_copies && (is_newer || has_replaced_them)
    }

    /// The originals have been replaced since they were copied, or a copy is gone.
    pub fn are_ahead_of_copies(&self, data: &DataFolder) -> bool {
        stamps(&data.join("bin")).is_none() || stamps(&self.folder).is_some_and(|now| now != self.stamps)
    }

    pub fn differ_from_copies(&self, data: &DataFolder) -> bool {
        ALL.iter().any(|name| fs_err::read(program(&self.folder, name)).ok() != fs_err::read(copy_of(data, name)).ok())
    }

    pub fn copy_to(&self, data: &DataFolder, platform: Platform) -> Result<()> {
        private::create_folder(&data.join("bin"))?;
        remove_replaced(data);
        for name in ALL {
            let copy = copy_of(data, name);
            let mut draft = tempfile::NamedTempFile::new_in(data.join("bin"))?;
            std::io::copy(&mut fs_err::File::open(program(&self.folder, name))?, &mut draft)?;
            #[cfg(unix)]
            draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            durable::flush(draft.as_file())?;

            // Windows can rename a program that is running, but not replace it.
            if platform == Platform::Windows && copy.exists() {
                let aside = copy.with_extension(format!("{}.old", private::random_hex(4)?));
                fs_err::rename(&copy, aside)?;
            }
            private::move_into_place(draft, &copy)?;
        }
        Ok(())
    }

    pub fn remove_copies(data: &DataFolder, platform: Platform) -> Result<()> {
        for copy in ALL.map(|name| copy_of(data, name)) {
            let removed = private::remove(&copy);
            // On Windows, an open agent may be running it.
            if platform != Platform::Windows {
                removed?;
            }
        }
        remove_replaced(data);
        // It stays if someone keeps other things there.
        let _ = fs_err::remove_dir(data.join("bin"));
        Ok(())
    }
}

/// One that is still running stays until next time.
fn remove_replaced(data: &DataFolder) {
    let Ok(entries) = fs_err::read_dir(data.join("bin")) else { return };
    for entry in entries.flatten() {
        let path = entry.path();
        if is_replaced(&path) {
            let _ = private::remove(&path);
        }
    }
}

fn is_replaced(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(MAIN) && name.ends_with(".old")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn release(top: &Path, name: &str, version: &[u32]) -> Binaries {
        let folder = top.join(name);
        ALL.iter().for_each(|each| private::write(&program(&folder, each), name.as_bytes()).unwrap());
        Binaries { stamps: stamps(&folder).unwrap(), folder, version: version.to_vec() }
    }

    #[test]
    fn programs_in_another_folder_take_over_if_they_are_newer_or_the_old_ones_are_gone() {
        let scratch = tempfile::tempdir().unwrap();
        let data = DataFolder::new(scratch.path().join("data"));
        let installed = release(scratch.path(), "installed", &[1, 9]);
        let others = [("older", [1, 8]), ("same", [1, 9]), ("newer", [1, 10])];
        let others = others.map(|(name, version)| release(scratch.path(), name, &version));
        assert_eq!(others.each_ref().map(|other| other.succeed(&installed, &data)), [false, false, true]);
        fs_err::remove_dir_all(&installed.folder).unwrap();
        assert_eq!(others.each_ref().map(|other| other.succeed(&installed, &data)), [false, true, true]);
    }

    #[test]
    fn on_windows_a_copy_is_moved_aside_and_cleared_away_later() {
        let scratch = tempfile::tempdir().unwrap();
        let data = DataFolder::new(scratch.path().join("data"));
        for name in ["first", "second", "third"] {
            release(scratch.path(), name, &[]).copy_to(&data, Platform::Windows).unwrap();
        }
        assert_eq!(fs_err::read(copy_of(&data, HOOK)).unwrap(), b"third");
        assert_eq!(private::list(&data.join("bin")).unwrap().len(), 2 * ALL.len());
        Binaries::remove_copies(&data, Platform::Windows).unwrap();
        assert!(!data.join("bin").exists());
    }
}
