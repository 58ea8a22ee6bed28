//! pi's files. Long outputs go to temporary files, which the archive keeps under `spilled/`.

use super::Pi;
use crate::{Files, Role};

impl Files for Pi {
    fn entries(&self) -> &'static [&'static str] {
        &["sessions"]
    }

    fn role(&self, path: &str) -> Option<Role> {
        if path.starts_with("spilled/") {
            return Some(Role::Side);
        }
        path.ends_with(".jsonl").then_some(Role::Transcript)
    }

    fn spill_mark(&self) -> Option<&'static str> {
        Some("fullOutputPath")
    }
}
