//! What a tool call is, whichever agent made it and whatever that agent calls the tool.

/// All of its text is drawn from the call's input, so it is made anew whenever that is redacted or edited.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    pub action: Action,
    /// What it is about, such as a command, a path or a query.
    pub subject: String,
    /// The fields of the input that `action` holds, which need not be shown a second time.
    pub used_fields: &'static [&'static str],
    /// The folder that a shell command ran in. Empty if only its turn's is known.
    pub folder: String,
    /// It asks Recall itself.
    pub asks_recall: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Action {
    /// `exit_status` is `None` until the command has ended, or if the agent does not say.
    Shell {
        command: String,
        exit_status: Option<i64>,
    },
    Read {
        path: String,
    },
    /// Writes a file whole. The segment's `edits` say what.
    Write,
    /// Changes part of some files. The segment's `edits` say how.
    Edit,
    Subagent {
        task: String,
    },
    /// A skill, which may start a subagent of its own.
    Skill,
    /// The whole input is a program, which may call other tools.
    Script {
        language: &'static str,
    },
    Checklist(Vec<Task>),
    /// Puts a plan before the person.
    Plan {
        text: String,
    },
    /// Puts questions before the person.
    Question,
    /// Hands over a passage, such as a question for another model.
    Prose {
        text: String,
    },
    /// A tool that Recall does not know was given a command line, and may or may not have run it.
    CommandLine {
        text: String,
    },
    #[default]
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub text: String,
    pub state: TaskState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskState {
    Waiting,
    Doing,
    Done,
}

impl ToolCall {
    pub fn starts_subagent(&self) -> bool {
        matches!(self.action, Action::Subagent { .. })
    }

    pub fn exit_status(&self) -> Option<i64> {
        match self.action {
            Action::Shell { exit_status, .. } => exit_status,
            _ => None,
        }
    }

    /// Only a shell command has one.
    pub fn set_exit_status(&mut self, status: Option<i64>) {
        if let Action::Shell { exit_status, .. } = &mut self.action {
            *exit_status = status;
        }
    }
}
