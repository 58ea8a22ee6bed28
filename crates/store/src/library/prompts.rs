//! Moves the prompts that the hook caught from the spool into the library.

use super::{HOOK, Library};
use crate::{
    Result,
    spool::{Spool, Spooled},
    sql,
};

const FILES_AT_ONCE: usize = 200;

impl Library {
    /// Moves spooled prompts into the library. Safe to repeat, and to race with another process.
    pub async fn take(&self, files: &[Spooled]) -> Result<()> {
        for batch in files.chunks(FILES_AT_ONCE) {
            self.take_batch(batch).await?;
        }
        Ok(())
    }

    async fn take_batch(&self, files: &[Spooled]) -> Result<()> {
        let mut prompts = Vec::new();
        for file in files {
            if let Some(prompt) = file.read()? {
                prompts.push((&file.id, prompt));
            }
        }

        let mut db = self.connection().await?;
        let into = "INSERT OR IGNORE INTO prompts (id, source, machine, agent, session_id, cwd, prompt_id, at, text)";
        let inserted = sql::insert(&mut db, into, prompts, |mut row, (id, prompt)| {
            row.push_bind(id.as_str())
                .push_bind(HOOK)
                .push_bind(&self.machine)
                .push_bind(prompt.agent.key())
                .push_bind(prompt.session_id)
                .push_bind(prompt.cwd)
                .push_bind(prompt.prompt_id)
                .push_bind(prompt.at)
                .push_bind(prompt.text);
        });
        inserted.await.map_err(|error| self.own_error(error))?;

        for file in files {
            file.remove()?;
        }
        sql::shrink_log(&mut db, &self.path).await
    }

    pub async fn drain_spool(&self) -> Result<()> {
        let spool = Spool::new(&self.folder);
        spool.settle(None)?;
        self.take(&spool.waiting()?).await
    }
}
