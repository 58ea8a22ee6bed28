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

#[derive(Debug, Default)]
pub struct Ending {
    pub at: Millis,
    pub branch: Option<String>,
    /// Each prompt and its prose, oldest first.
    turns: VecDeque<[String; 2]>,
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
        let project = |folder: &str| {
            Folder::at(project_of(folder.as_ref(), &self.locations.home).unwrap_or_else(|| folder.into()))
        };
        let typed_in = &turn.prompt.cwd;
        let is_here = typed_in.is_empty() || typed_in == self.cwd || project(self.cwd).is(&project(typed_in));
        is_here && !self.withdrawn.contains(&turn.prompt.id) && !recall_agents::is_blanked(&turn.prompt.text)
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
                let prose = turn
                    .segments
                    .iter()
                    .filter(|segment| segment.kind == SegmentKind::Text)
                    .flat_map(|text| [&text.body, "\n"]);
                last.turns.push_back([turn.prompt.text, prose.collect()]);
                last.turns.drain(..last.turns.len().saturating_sub(TURNS));
                (last.at, last.branch) = (turn.ended_at, turn.branch);
            }
        })?;
        let length = |text: &String| text.trim().chars().count();
        let is_enough = last.turns.iter().any(|[prompt, _]| length(prompt) >= MIN_PROMPT_CHARS)
            && last.turns.iter().flatten().map(length).sum::<usize>() >= MIN_CHARS;
        let redactor = own_secrets::redactor(scope.locations).knowing(secrets);
        last.turns.iter_mut().flatten().for_each(|text| redactor.apply(text));
        Ok(is_enough.then_some(last))
    }

    pub fn digest(&self) -> String {
        self.newest_that_fit(MAX_CHARS).join("\n\n")
    }

    /// One text per turn, newest first. With a blank line between them, they are at most `chars` long.
    pub(crate) fn newest_that_fit(&self, chars: usize) -> Vec<String> {
        const LABELS: usize = "User: \n\nAssistant: \n\n".len();
        let (mut kept, mut room) = (Vec::new(), chars);
        for [prompt, prose] in self.turns.iter().rev() {
            let Some(left) = room.checked_sub(LABELS).filter(|left| *left >= 2 * MIN_PROMPT_CHARS) else { break };
            let prompt = one_line(prompt, left - prose.trim().chars().count().min(left / 2));
            let left = left - prompt.chars().count();
            let prose =
                if kept.is_empty() { ending(prose, left) } else { one_line(prose, left.min(EARLIER_RESPONSE_CHARS)) };
            room = left.saturating_sub(prose.chars().count());
            kept.push(if prose.is_empty() {
                format!("User: {prompt}")
            } else {
                format!("User: {prompt}\n\nAssistant: {prose}")
            });
        }
        kept
    }
}
