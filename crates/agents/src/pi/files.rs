//! pi's files. Long outputs go to temporary files, which the archive keeps under `spilled/`.

use super::Pi;
use crate::{Files, Role};

impl Files for Pi {
    fn entries(&self) -> &'static [&'static str] {
        &["sessions"]
    }

    fn role(&self, path: &str) -> Option<Role> {
        match path.starts_with("spilled/") {
            true => Some(Role::Side),
            false => path.ends_with(".jsonl").then_some(Role::Transcript),
        }
    }

    fn spill_mark(&self) -> Option<&'static str> {
        Some("fullOutputPath")
    }
}
