//! What is known of an agent stays in its folder.

use std::{fs, path::Path};

use recall_model::Agent;

const SOURCE_FOLDERS: [&str; 6] = ["app/src", "crates", "frontend/src", "hooks/src", "server/src", "server/lib/src"];
const ABOUT_AGENTS: [&str; 3] = ["crates/agents", "crates/model", "crates/ingest/src/older"];

fn names_an_agent(source: &str) -> bool {
    // A cursor is other things too.
    let source = source.replace("Agent::Cursor", "Agent::Zed").to_lowercase().replace("cursor", "");
    let mut words = source.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| word.parse::<Agent>().is_ok())
}

fn is_shared_source(file: &Path) -> bool {
    let is_source = file.extension() == Some("rs".as_ref()) && file.iter().any(|part| part == "src");
    is_source && !ABOUT_AGENTS.iter().any(|folder| file.starts_with(folder))
}

#[test]
fn only_a_few_shared_files_name_an_agent() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut naming = Vec::new();
    for folder in SOURCE_FOLDERS {
        for entry in walkdir::WalkDir::new(root.join(folder)) {
            let path = entry.unwrap().into_path();
            let file = path.strip_prefix(root).unwrap();
            if is_shared_source(file) && names_an_agent(&fs::read_to_string(&path).unwrap()) {
                naming.push(file.to_owned());
            }
        }
    }
    assert!((1..=4).contains(&naming.len()), "{naming:#?}");
}
