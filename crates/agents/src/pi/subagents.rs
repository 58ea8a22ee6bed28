//! The subagents of the pi-subagents extension. Their files are in a folder that is named after the parent's.

/// In the name of the copy that the extension keeps in a shape of its own.
const COPY_ENDING: &str = "_transcript.jsonl";

pub struct Subagent {
    pub parent: String,
    /// The same for its session and for that copy.
    pub id: String,
}

impl Subagent {
    /// From `…/TIME_PARENT/RUN/run-N/session.jsonl`, or `…/TIME_PARENT/…/RUN_NAME_N_transcript.jsonl`.
    pub fn at(path: &str) -> Option<Self> {
        let parts: Vec<&str> = path.split('/').collect();
        let (name, folders) = parts.split_last()?;
        let position = folders.iter().position(|folder| session_named(folder).is_some())?;
        let parent = session_named(folders[position])?.to_owned();

        let id = match name.strip_suffix(COPY_ENDING) {
            Some(stem) => {
                let run = stem.split('_').next()?;
                let number = stem.rsplit('_').next().filter(|number| number.parse::<u32>().is_ok());
                format!("{run}/run-{}/session", number.unwrap_or("0"))
            }
            None => parts[position + 1..].join("/").trim_end_matches(".jsonl").to_owned(),
        };
        Some(Self { parent, id })
    }
}

/// The id in a name such as `2026-01-01T00-00-00-000Z_ID`.
fn session_named(name: &str) -> Option<&str> {
    let (time, id) = name.split_once("Z_")?;
    let is_time = time.len() == "2026-01-01T00-00-00-000".len() && time.starts_with(|c: char| c.is_ascii_digit());
    is_time.then_some(id)
}
