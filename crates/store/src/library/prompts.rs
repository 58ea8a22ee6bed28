use super::Library;
use crate::{
    Result,
    spool::{Spool, Spooled},
    sql,
};

impl Library {
    /// Moves spooled prompts into the library. Safe to repeat, and to race with another process.
    pub async fn take(&self, files: &[Spooled]) -> Result<()> {
        for files in files.chunks(200) {
            let mut prompts = Vec::new();
            for file in files {
                prompts.extend(file.read()?.map(|prompt| (&file.id, prompt)));
            }
            let into =
                "INSERT OR IGNORE INTO prompts (id, source, machine, agent, session_id, cwd, prompt_id, at, text)";
            let mut db = self.connection().await?;
            let inserted = sql::insert(&mut db, (into, ""), prompts, |mut row, (id, prompt)| {
                row.push_bind(id.as_str())
                    .push_bind(super::HOOK)
                    .push_bind(&self.machine)
                    .push_bind(prompt.agent.key());
                row.push_bind(prompt.session_id).push_bind(prompt.cwd).push_bind(prompt.prompt_id);
                row.push_bind(prompt.at).push_bind(prompt.text);
            });
            inserted.await.map_err(|error| self.own_error(error))?;
            files.iter().try_for_each(Spooled::remove)?;
            sql::shrink_log(&mut db, &self.path).await?;
        }
        Ok(())
    }

    pub async fn drain_spool(&self) -> Result<()> {
        let spool = Spool::new(&self.folder);
        spool.settle(None)?;
        self.take(&spool.waiting()?).await
    }
}
