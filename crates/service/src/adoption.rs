//! Puts a lesson's rule into a project's instructions for agents.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use recall_answers::Lesson;
use recall_config::{dates, private};
use recall_model::{Agent, Filter};
use recall_store::{
    Error, Result,
    library::{Fact, Kind},
    repository::checkout_of,
};

use crate::Visit;

const HEADING: &str = "## Lessons from earlier sessions";

/// What would be written, and where. Its text comes from transcripts, so a person must see it first.
pub struct Adoption {
    pub lesson: Lesson,
    pub file: PathBuf,
    pub is_there_already: bool,
}

impl Visit {
    /// With no `file`, it goes to the instructions of the project that `cwd` is in.
    pub async fn plan_adoption(&self, id: &str, filter: Filter, file: Option<&Path>, cwd: &Path) -> Result<Adoption> {
        // The file is read by agents and is often committed, so it gets no secret even under `--raw`.
        let history = self.redacted()?;
        let mut lessons = recall_answers::lessons(&history, &filter.scoped(self.own_project())).await?;
        lessons.retain(|lesson| !id.is_empty() && lesson.id.starts_with(id));
        if lessons.len() > 1 {
            return Err(Error::Ambiguous {
                id: id.to_owned(),
                candidates: lessons.into_iter().map(|lesson| lesson.id).collect(),
            });
        }
        let lesson = lessons
            .pop()
            .ok_or_else(|| Error::refused(format!("no lesson has the id {id:?}"), "`recall lessons` lists them."))?;

        let file = match file {
            Some(file) => std::path::absolute(file)?,
            None => self.instructions_file(&lesson, cwd).await?,
        };
        let is_there_already = content_of(&file)?.contains(&lesson.rule);
        Ok(Adoption { lesson, file, is_there_already })
    }

    pub async fn adopt(&self, adoption: &Adoption) -> Result<()> {
        let Adoption { lesson, file, .. } = adoption;
        let content = content_of(file)?;
        if !content.contains(&lesson.rule) {
            let mut opened = fs_err::OpenOptions::new().append(true).create(true).open(file)?;
            opened.write_all(addition(&content, &lesson.rule).as_bytes())?;
        }
        if lesson.adopted_at.is_none() {
            let adopted = Fact::new(Kind::Lesson, &lesson.id, "", Some(&dates::now().to_string()));
            self.service.store.library.record(&[adopted]).await?;
        }
        Ok(())
    }

    /// The file of the agent that made the mistake, unless the project keeps only another agent's.
    async fn instructions_file(&self, lesson: &Lesson, cwd: &Path) -> Result<PathBuf> {
        if recall_memory::own_project(self, cwd).await?.is_none() {
            return Err(Error::refused(
                "this folder is in no project",
                "Run it in the project, or name a file with --to.",
            ));
        }
        let top = checkout_of(cwd, &self.locations.home)?.map_or(cwd.to_owned(), |checkout| checkout.top);
        let file_of = |agent: Agent| top.join(recall_agents::of(agent).instructions_file());
        let own = file_of(self.turn(&lesson.turn_id).await?.agent);
        let mut existing = [own.clone()].into_iter().chain(Agent::ALL.map(file_of)).filter(|file| file.exists());
        Ok(existing.next().unwrap_or(own))
    }
}

/// Empty if there is no such file.
fn content_of(file: &Path) -> Result<String> {
    let bytes = private::if_present(fs_err::read(file))?.unwrap_or_default();
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| {
        Error::refused(format!("{} is not in UTF-8, so it was left alone", file.display()), "Save it as UTF-8.")
    })
}

/// What goes at the end of a file that has this content.
fn addition(content: &str, rule: &str) -> String {
    let last_heading = content.lines().rfind(|line| line.starts_with('#'));
    let mut addition = String::new();
    if !content.is_empty() && !content.ends_with('\n') {
        addition.push('\n');
    }
    if last_heading != Some(HEADING) {
        let gap = if content.is_empty() { "" } else { "\n" };
        addition += &format!("{gap}{HEADING}\n\n");
    }
    addition += &format!("- {rule}\n");
    if content.contains("\r\n") { addition.replace('\n', "\r\n") } else { addition }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_gather_under_one_heading_and_keep_the_files_line_ends() {
        let first = addition("# Shop\r\nBe brief.", "A.");
        assert_eq!(first, "\r\n\r\n## Lessons from earlier sessions\r\n\r\n- A.\r\n");
        assert_eq!(addition(&first, "B."), "- B.\r\n");
    }
}
