//! A session's last three turns, without tools, thinking or anything that the client wrote.

use std::{
    collections::VecDeque,
    io::{self, BufRead},
};

use recall_config::{Folder, Locations, own_secrets};
use recall_model::{Agent, Millis, SegmentKind, Turn, TurnId, text::one_line};
use recall_store::repository::project_of;

use crate::frame::ending;

const TURNS: usize = 3;
pub const MAX_CHARS: usize = 2000;
const MIN_PROMPT_CHARS: usize = 40;
const MIN_CHARS: usize = 200;
const EARLIER_RESPONSE_CHARS: usize = 300;
/// What a turn takes besides its two texts.
const LABEL_CHARS: usize = "User: \n\nAssistant: \n\n".len();
/// A turn is left out if there is less room than this for its two texts.
const MIN_TURN_CHARS: usize = 2 * MIN_PROMPT_CHARS;

#[derive(Debug, Default)]
pub struct Ending {
    pub at: Millis,
    pub branch: Option<String>,
    /// Oldest first.
    turns: VecDeque<Said>,
}

/// What was said in one turn.
#[derive(Debug)]
struct Said {
    prompt: String,
    prose: String,
}

/// Which of a session's turns its ending may tell of.
pub struct EndingScope<'a> {
    pub locations: &'a Locations,
    /// Where the session is now. Turns that were typed in another project are left out.
    pub cwd: &'a str,
    /// Deleted or edited.
    pub withdrawn: &'a [TurnId],
}

impl EndingScope<'_> {
    fn allows(&self, turn: &Turn) -> bool {
        let prompt = &turn.prompt;
        self.is_here(&prompt.cwd) && !self.withdrawn.contains(&prompt.id) && !recall_agents::is_blanked(&prompt.text)
    }

    fn is_here(&self, typed_in: &str) -> bool {
        typed_in.is_empty() || typed_in == self.cwd || self.project(self.cwd).is(&self.project(typed_in))
    }

    fn project(&self, folder: &str) -> Folder {
        let repository = project_of(folder.as_ref(), &self.locations.home);
        Folder::at(repository.unwrap_or_else(|| folder.into()))
    }
}

impl Ending {
    /// `None` if too little was said to be worth keeping.
    pub fn read(
        agent: Agent,
        name: &str,
        transcript: impl BufRead,
        scope: &EndingScope<'_>,
    ) -> io::Result<Option<Self>> {
        let mut last = Self::default();
        let mut secrets = Vec::new();
        let mut watch = |_: &_, record: &recall_agents::Record<'_>| {
            secrets.extend(recall_secrets::telling_values(record.source.as_bytes()))
        };
        recall_agents::parse_watching(agent, name, transcript, &mut watch, &mut |_, turn| {
            if scope.allows(&turn) {
                last.push(turn);
            }
        })?;
        let says_enough = last.says_enough();

        let redactor = own_secrets::redactor(scope.locations).knowing(secrets);
        for said in &mut last.turns {
            redactor.apply(&mut said.prompt);
            redactor.apply(&mut said.prose);
        }
        Ok(says_enough.then_some(last))
    }

    fn push(&mut self, turn: Turn) {
        let mut prose = String::new();
        for segment in turn.segments.iter().filter(|segment| segment.kind == SegmentKind::Text) {
            prose.push_str(&segment.body);
            prose.push('\n');
        }

        self.turns.push_back(Said { prompt: turn.prompt.text, prose });
        if self.turns.len() > TURNS {
            self.turns.pop_front();
        }
        self.at = turn.ended_at;
        self.branch = turn.branch;
    }

    fn says_enough(&self) -> bool {
        let has_real_prompt = self.turns.iter().any(|said| length(&said.prompt) >= MIN_PROMPT_CHARS);
        let chars: usize = self.turns.iter().map(|said| length(&said.prompt) + length(&said.prose)).sum();
        has_real_prompt && chars >= MIN_CHARS
    }

    pub fn digest(&self) -> String {
        self.newest_that_fit(MAX_CHARS).join("\n\n")
    }

    /// One text per turn, newest first. With a blank line between them, they are at most `chars` long.
    pub(crate) fn newest_that_fit(&self, chars: usize) -> Vec<String> {
        let mut kept = Vec::new();
        let mut room = chars;
        for said in self.turns.iter().rev() {
            if room < LABEL_CHARS + MIN_TURN_CHARS {
                break;
            }
            room -= LABEL_CHARS;

            // The prompt leaves the response up to half of the room.
            let for_prose = length(&said.prose).min(room / 2);
            let prompt = one_line(&said.prompt, room - for_prose);
            room -= prompt.chars().count();

            let is_newest = kept.is_empty();
            let prose = if is_newest {
                ending(&said.prose, room)
            } else {
                one_line(&said.prose, room.min(EARLIER_RESPONSE_CHARS))
            };
            room = room.saturating_sub(prose.chars().count());

            if prose.is_empty() {
                kept.push(format!("User: {prompt}"));
            } else {
                kept.push(format!("User: {prompt}\n\nAssistant: {prose}"));
            }
        }
        kept
    }
}

fn length(text: &str) -> usize {
    text.trim().chars().count()
}
