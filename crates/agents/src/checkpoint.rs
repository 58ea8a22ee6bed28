//! Lets the parse of a growing transcript go on from near its end.
//!
//! A checkpoint is the parser's whole state just after a line that started a turn. A parse that goes on from it gives
//! what a whole parse gives from there on.

use std::io::{self, BufRead};

use recall_model::{Agent, Turn, TurnId};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Format, Head, Parsed, Record,
    builder::{Builder, Mode},
    parse::{RecordReader, parse_watching, read_record},
    records::{Lines, Scan},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The first turn that a parse from here hands over.
    pub open_turn: TurnId,
    scan: Scan,
    builder: String,
    reader: String,
}

/// A transcript, or the end of one.
pub struct Stretch<'a, R> {
    pub agent: Agent,
    pub path: &'a str,
    /// `None` to read it from its start.
    pub from: Option<&'a Checkpoint>,
    /// Its bytes from there on.
    pub input: R,
    /// Of the whole transcript.
    pub length: u64,
    pub wants_checkpoint: bool,
}

/// State that a checkpoint holds.
pub trait Saved {
    fn save(&self) -> serde_json::Result<String>;

    fn restore(&mut self, saved: &str) -> serde_json::Result<()>;
}

impl<T: Serialize + DeserializeOwned> Saved for T {
    fn save(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }

    fn restore(&mut self, saved: &str) -> serde_json::Result<()> {
        *self = serde_json::from_str(saved)?;
        Ok(())
    }
}

impl Checkpoint {
    /// Where the next line starts.
    pub fn offset(&self) -> u64 {
        self.scan.length
    }

    fn take(scan: &Scan, builder: &Builder<'_>, reader: &dyn RecordReader) -> Option<Self> {
        Some(Self {
            open_turn: builder.turn_id().clone(),
            scan: scan.clone(),
            builder: builder.save()?,
            reader: reader.save().ok()?,
        })
    }
}

impl<R: BufRead> Stretch<'_, R> {
    /// Like [`parse_watching`], and also returns a checkpoint if it passed a good place for one. A journal has none.
    ///
    /// The error is `InvalidData` if the checkpoint to start from is not sound.
    pub fn parse(
        self,
        watch: &mut dyn FnMut(&Head, &Record<'_>),
        sink: &mut dyn FnMut(&Head, Turn),
    ) -> io::Result<(Parsed, Option<Checkpoint>)> {
        let Format::Transcripts(transcripts) = crate::of(self.agent).format() else {
            return Ok((parse_watching(self.agent, self.path, self.input, watch, sink)?, None));
        };
        let mut head = Head::default();
        let mut reader = transcripts.reader(self.path, &mut head);
        let (mut builder, scan) = match self.from {
            Some(from) => {
                reader.restore(&from.reader).map_err(unsound)?;
                (Builder::restore(&from.builder, Mode::Outline(sink)).map_err(unsound)?, from.scan.clone())
            }
            None => {
                let mut builder = Builder::new(self.agent, Mode::Outline(sink));
                builder.head = head;
                (builder, Scan::default())
            }
        };

        let mut checkpoint = None;
        let mut next_from = 0;
        let mut lines = Lines::new(self.input, scan);
        loop {
            let prompts_before = builder.prompt_count();
            let has_read = lines.read(&mut |record| {
                read_record(record, reader.as_mut(), &mut builder);
                watch(&builder.head, record);
            })?;
            if !has_read {
                break;
            }

            let has_started_turn = builder.prompt_count() > prompts_before;
            let is_good_place = has_started_turn && !lines.scan.is_mid_line && lines.scan.length >= next_from;
            if self.wants_checkpoint && is_good_place {
                checkpoint = Checkpoint::take(&lines.scan, &builder, reader.as_ref()).or(checkpoint);
                next_from = halfway(lines.scan.length, self.length);
            }
        }

        let mut parsed = builder.finish(lines.scan.length);
        parsed.account += &lines.scan.losses;
        Ok((parsed, checkpoint))
    }
}

/// Nobody knows which turn is the last, and saving at each would be slow. Saving whenever the rest has halved takes a
/// few dozen at most, and leaves less than twice the last turn to read again.
fn halfway(offset: u64, length: u64) -> u64 {
    offset.midpoint(length)
}

fn unsound(cause: serde_json::Error) -> io::Error {
    // The error itself could quote the transcript.
    io::Error::new(io::ErrorKind::InvalidData, format!("a checkpoint is not sound at byte {}", cause.column()))
}
