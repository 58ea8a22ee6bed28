//! The operating system as a value, so that what is done on one can be tested on any.

use std::path::{Path, PathBuf};

use etcetera::{
    BaseStrategy,
    base_strategy::{Apple, Windows, Xdg},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    MacOs,
    Windows,
    /// And any other Unix.
    Linux,
}

/// Under the home folder, macOS asks the person before a program may look into these.
const GUARDED_ON_A_MAC: [&str; 5] =
    ["Desktop", "Documents", "Downloads", "Library/CloudStorage", "Library/Mobile Documents"];

impl Platform {
    pub const HERE: Self = if cfg!(target_os = "macos") {
        Self::MacOs
    } else if cfg!(windows) {
        Self::Windows
    } else {
        Self::Linux
    };

    /// Where programs keep their data.
    pub(crate) fn data_folder(self) -> Result<PathBuf, etcetera::HomeDirError> {
        Ok(match self {
            Self::MacOs => Apple::new()?.data_dir(),
            // This is %LOCALAPPDATA%. The "data" folder roams between computers.
            Self::Windows => Windows::new()?.cache_dir(),
            Self::Linux => Xdg::new()?.data_dir(),
        })
    }

    /// Whether a look at `path` can raise a dialog.
    pub(crate) fn guards(self, path: &Path, home: &Path) -> bool {
        let is_in_guarded_folder = GUARDED_ON_A_MAC.iter().any(|name| path.starts_with(home.join(name)));
        let is_on_other_drive = path.starts_with("/Volumes") && !path.starts_with(home);
        self == Self::MacOs && (is_in_guarded_folder || is_on_other_drive)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_has_its_own_place_for_data() {
        assert!(Platform::MacOs.data_folder().unwrap().ends_with("Library/Application Support"));
        assert!(Platform::Windows.data_folder().unwrap().ends_with("AppData/Local"));
    }

    #[test]
    fn only_a_mac_guards_folders() {
        let home = Path::new("/Users/kim");
        for (path, is_guarded) in [
            ("/Users/kim/Documents/shop", true),
            ("/Users/kim/Library/Mobile Documents/com~apple~CloudDocs/shop", true),
            ("/Volumes/Work/shop", true),
            ("/Users/kim/code/Documents", false),
        ] {
            assert_eq!(Platform::MacOs.guards(Path::new(path), home), is_guarded, "{path}");
            assert!(!Platform::Linux.guards(Path::new(path), home));
        }
    }
}
