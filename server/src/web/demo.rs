//! The invented history in `demo/`, laid out as a home folder with its dates counted back from today.

use std::io;

use recall_config::{dates, private};
use recall_model::DAY;
use tempfile::TempDir;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/demo.rs"));

pub fn home() -> io::Result<TempDir> {
    let home = tempfile::Builder::new().prefix("recall-demo-").tempdir()?;
    for (path, content) in FILES {
        private::write(&home.path().join(format!(".{path}")), dated(content).as_bytes())?;
    }
    Ok(home)
}

/// Replaces each `@DAY-3@` with the date three days ago.
fn dated(content: &str) -> String {
    let piece =
        |piece: &str| match piece.split_once('@').and_then(|(days, rest)| Some((days.parse::<i64>().ok()?, rest))) {
            Some((days, rest)) => format!("{}{rest}", &dates::rfc3339(dates::now() - days * DAY)[..10]),
            None => piece.to_owned(),
        };
    content.split("@DAY-").map(piece).collect()
}
