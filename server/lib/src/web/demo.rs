//! The invented history in `server/demo`, laid out as a home folder with its dates counted back from today.

use std::io;

use recall_config::{dates, private};
use recall_model::DAY;
use tempfile::TempDir;

/// `files` are each file's path and content.
pub fn home(files: &[(&str, &str)]) -> io::Result<TempDir> {
    let home = tempfile::Builder::new().prefix("recall-demo-").tempdir()?;
    for (path, content) in files {
        let file = home.path().join(format!(".{path}"));
        private::write(&file, dated(content).as_bytes())?;
    }
    Ok(home)
}

/// Replaces each `@DAY-3@` with the date three days ago.
fn dated(content: &str) -> String {
    let mut text = String::new();
    for piece in content.split("@DAY-") {
        if let Some((days, rest)) = piece.split_once('@')
            && let Ok(days) = days.parse::<i64>()
        {
            let timestamp = dates::rfc3339(dates::now() - days * DAY);
            text.push_str(&timestamp[.."YYYY-MM-DD".len()]);
            text.push_str(rest);
        } else {
            text.push_str(piece);
        }
    }
    text
}
