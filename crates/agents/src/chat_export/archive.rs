//! Streams an export's conversations, one at a time. Its other files hold contact details, and are not read.

use std::{
    cell::Cell,
    fmt,
    io::{self, BufReader, Read, Seek},
    ops::ControlFlow,
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use recall_model::text::{file_name, size};
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;
use zip::ZipArchive;

use crate::{
    Json,
    journal::{Disk, Seekable, raw},
};

/// Of all the conversations in a ZIP, unpacked.
const MAX_UNPACKED_BYTES: u64 = 4_000_000_000;
const MAX_CONVERSATION_BYTES: u64 = 250_000_000;
const ZIP_MARK: &[u8; 4] = b"PK\x03\x04";

type Visit<'a> = &'a mut dyn FnMut(Json<'_>) -> ControlFlow<()>;

pub fn each_conversation(path: &Path, disk: &dyn Disk, visit: Visit<'_>) -> io::Result<()> {
    let mut files = disk.list(path);
    files.retain(|file| holds_conversations(raw::name_of(file)));
    if files.is_empty() {
        files.push(path.to_owned());
    }

    for file in files {
        let mut opened = disk.open(&file)?;
        let mut start = [0; ZIP_MARK.len()];
        let is_zip = opened.read_exact(&mut start).is_ok() && start == *ZIP_MARK;
        opened.rewind()?;
        let flow = if is_zip { each_in_zip(opened, visit)? } else { each_in_array(opened, visit)? };
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

/// A large export has `conversations-000.json` and so on.
fn holds_conversations(name: &str) -> bool {
    let number = name.strip_prefix("conversations").and_then(|rest| rest.strip_suffix(".json"));
    number.is_some_and(|number| number.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit()))
}

fn each_in_zip(file: Box<dyn Seekable>, visit: Visit<'_>) -> io::Result<ControlFlow<()>> {
    let mut zip = ZipArchive::new(BufReader::new(file))?;
    let mut members = Vec::new();
    let mut unpacked: u64 = 0;
    for index in 0..zip.len() {
        let member = zip.by_index_raw(index)?;
        if holds_conversations(file_name(&String::from_utf8_lossy(member.name_raw()))) {
            members.push(index);
            unpacked = unpacked.saturating_add(member.size());
        }
    }
    if unpacked > MAX_UNPACKED_BYTES {
        let (found, limit) = (size(unpacked), size(MAX_UNPACKED_BYTES));
        return Err(too_large(format!(
            "it unpacks to {found}, over the limit of {limit}. Unpack it, and import the folder"
        )));
    }

    for index in members {
        let member = zip.by_index(index)?;
        // A ZIP can understate a size.
        let stated_size = member.size();
        if each_in_array(member.take(stated_size), visit)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

fn too_large(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

fn each_in_array(file: impl Read, visit: Visit<'_>) -> io::Result<ControlFlow<()>> {
    let room = Cell::new(MAX_CONVERSATION_BYTES);
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(Metered { inner: text, room: &room }));
    let mut flow = ControlFlow::Continue(());
    let read = json.deserialize_seq(Conversations { visit, room: &room, flow: &mut flow });
    // To the parser, an array that was left halfway is an error.
    if flow.is_continue() {
        read.and_then(|()| json.end())?;
    }
    Ok(flow)
}

struct Conversations<'a> {
    visit: Visit<'a>,
    room: &'a Cell<u64>,
    flow: &'a mut ControlFlow<()>,
}

impl<'de> Visitor<'de> for Conversations<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while self.flow.is_continue()
            && let Some(conversation) = items.next_element::<Box<RawValue>>()?
        {
            *self.flow = (self.visit)(raw::lenient(conversation.get()));
            self.room.set(MAX_CONVERSATION_BYTES);
        }
        Ok(())
    }
}

/// Fails once it has read more than there is room for.
struct Metered<'a, R> {
    inner: R,
    room: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(into)?;
        let Some(room) = self.room.get().checked_sub(length as u64) else {
            return Err(too_large(format!("a conversation is over the limit of {}", size(MAX_CONVERSATION_BYTES))));
        };
        self.room.set(room);
        Ok(length)
    }
}
