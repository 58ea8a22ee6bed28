//! The id under which this data folder archives and syncs.
//!
//! It is random, and made anew if the folder turns up on another host, so that two copies of one folder never write
//! under the same name. The earlier ids are remembered, so that what they archived is not archived again.

use std::io;

use crate::{DataFolder, private};

/// The id, and a hash of the host that it was made on.
const CURRENT: &str = "machine";
/// An id on each line.
const EARLIER: &str = "earlier-machines";
pub const MACHINE_FILES: [&str; 2] = [CURRENT, EARLIER];

const ID_BYTES: usize = 6;
const HOST_HASH_DIGITS: usize = 16;

/// What [`CURRENT`] holds.
struct RecordedMachine {
    id: String,
    made_on: String,
}

impl DataFolder {
    pub fn machine(&self) -> io::Result<String> {
        let host = machine_uid::get().ok().filter(|id| !id.is_empty());
        let host = host.unwrap_or_else(host_name);
        let host_hash = blake3::hash(host.as_bytes()).to_hex();
        self.machine_on(&host_hash[..HOST_HASH_DIGITS])
    }

    /// The id that was last in use, without making one.
    pub fn last_machine(&self) -> io::Result<Option<String>> {
        Ok(self.recorded_machine()?.map(|recorded| recorded.id))
    }

    /// The ids that this folder had on other hosts, the latest first.
    pub fn earlier_machines(&self) -> io::Result<Vec<String>> {
        let bytes = private::if_present(fs_err::read(self.join(EARLIER)))?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&bytes).lines().filter(|id| is_an_id(id)).map(str::to_owned).collect())
    }

    fn machine_on(&self, host: &str) -> io::Result<String> {
        if let Some(recorded) = self.recorded_machine()?
            && recorded.made_on == host
        {
            return Ok(recorded.id);
        }

        let _only_writer = self.lock("machine")?;
        // Another process may have made an id while this one waited for the lock.
        if let Some(recorded) = self.recorded_machine()? {
            if recorded.made_on == host {
                return Ok(recorded.id);
            }
            let mut earlier = self.earlier_machines()?;
            earlier.insert(0, recorded.id);
            private::write(&self.join(EARLIER), earlier.join("\n").as_bytes())?;
        }

        let id = private::random_hex(ID_BYTES)?;
        private::write(&self.join(CURRENT), format!("{id} {host}\n").as_bytes())?;
        Ok(id)
    }

    /// `None` if the file is missing or holds no id. One that cannot be read is an error, or its id would be lost.
    fn recorded_machine(&self) -> io::Result<Option<RecordedMachine>> {
        let text = private::if_present(private::read_text(&self.join(CURRENT)))?.unwrap_or_default();
        let Some((id, host)) = text.trim().split_once(' ') else { return Ok(None) };
        Ok(is_an_id(id).then(|| RecordedMachine { id: id.to_owned(), made_on: host.to_owned() }))
    }
}

fn is_an_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_on_another_host_is_another_machine_that_knows_its_past() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = DataFolder::new(scratch.path());
        let first = folder.machine_on("laptop").unwrap();
        assert_eq!(folder.machine_on("laptop").unwrap(), first);
        let second = folder.machine_on("desktop").unwrap();
        assert_ne!(second, first);
        folder.machine_on("new laptop").unwrap();
        assert_eq!(folder.earlier_machines().unwrap(), [second, first]);
    }
}
