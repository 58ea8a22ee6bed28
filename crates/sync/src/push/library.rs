//! Sends the library's new rows, and the rules that every machine must follow.

use std::{
    collections::{BTreeSet, HashSet},
    io,
};

use recall_archive::Rule;
use recall_store::{
    Result,
    library::{Fact, Kind, Rows},
    repository::remote_of,
};

use crate::{Run, keys::Author, log::Entry, remote::pack_json};

impl Run<'_> {
    /// Records its name, and the git remotes of its projects, which can be added at any time.
    pub(super) async fn describe_machine(&self) -> Result<()> {
        let library = &self.store.library;
        let machine = self.store.archive.machine();
        let name = Fact::new(Kind::Machine, machine, "", Some(&recall_config::host_name()));
        library.record_new(&[name]).await?;

        let mut own_projects = HashSet::new();
        for (folder, project) in library.folder_projects().await? {
            if folder.machine == machine {
                own_projects.insert(project);
            }
        }

        let mut remotes = Vec::new();
        for project in &own_projects {
            if self.store.locations.can_look_unasked(project.as_ref())
                && let Some(remote) = remote_of(project.as_ref())
            {
                remotes.push(Fact::new(Kind::Remote, project, machine, Some(&remote)));
            }
        }
        library.record(&remotes).await
    }

    pub(super) async fn push_library(&mut self) -> Result<()> {
        let rules = Rule::names(self.store.folder())?;
        let mut entry = self.entry_of_new_rules(&rules)?;

        let mut position = self.state.library;
        loop {
            let mut rows = self.store.library.rows_after(&mut position).await?;
            if rows.is_empty() {
                break;
            }
            rows.retain(|id| !self.stored_rows.contains(id));
            if rows.is_empty() {
                continue;
            }
            self.outgoing().await?.rows(&mut rows);
            if !rows.is_empty() {
                let name = self.send_rows(&rows).await?;
                entry.libraries.push(name);
            }
        }

        self.state.library = position;
        self.state.library_mark = self.store.library.mark().await?;
        self.state.rules.extend(rules);
        self.commit(entry).await
    }

    /// Those of the named rules that are for every machine, and that the store lacks.
    fn entry_of_new_rules(&self, names: &BTreeSet<String>) -> Result<Entry> {
        let mut entry = Entry::default();
        for name in names.difference(&self.state.rules) {
            let rule = Rule::read(self.store.folder(), name)?;
            if rule.reach.is_everywhere() {
                entry.shortcuts.extend(rule.shortcuts.clone());
                entry.rules.push(rule);
            }
        }
        Ok(entry)
    }

    /// Returns the name of the new object.
    async fn send_rows(&mut self, rows: &Rows) -> Result<String> {
        let json = serde_json::to_vec(rows).map_err(io::Error::from)?;
        let name = self.remote.keys.namer(Author::Member).update(&json).finalize().to_hex().to_string();

        self.copies.add_unnamed(&name)?;
        let size = self.remote.put_data(&name, pack_json(rows)?).await?;
        self.copies.keep_row_ids(&name, &rows.ids())?;
        self.count_sent(size);
        Ok(name)
    }
}
