//! What gives a record its shape, and so stays when its words are taken out.

/// A source is blanked again on every sweep, and compared with the archive. So once an agent is released, its shape is
/// a stored format: a change would make every blanked transcript look rewritten.
pub struct RecordShape {
    /// Keys whose values tie records together, and say nothing of what was said.
    pub structure: &'static [&'static str],
    /// Keys of objects whose shape a tool or a model chose. Their keys and numbers go too.
    pub payloads: &'static [&'static str],
    /// What a header needs for its session to be resumed, and to say whose subagent it is.
    pub header: &'static [&'static str],
    /// The key whose value is the folder that a record was written in.
    pub folder: &'static str,
    /// The ways, besides a tag, in which the agent marks its own text. Without the mark it would count as a prompt.
    pub own_marks: &'static [&'static str],
    /// How the agent opens the report of work that ran in the background.
    pub report_tags: &'static [&'static str],
}

impl RecordShape {
    /// The first three agents were released with one shape between them.
    pub const COMMON: Self = Self {
        structure: &[
            "type",
            "subtype",
            "role",
            "kind",
            "uuid",
            "parentUuid",
            "logicalParentUuid",
            "leafUuid",
            "id",
            "parentId",
            "sessionId",
            "session_id",
            "promptId",
            "turn_id",
            "thread_id",
            "forked_from_id",
            "tool_use_id",
            "call_id",
            "toolCallId",
            "timestamp",
            "model",
            "version",
            "operation",
            "commandMode",
            "content_item_kinds",
        ],
        payloads: &[
            "input",
            "arguments",
            "toolUseResult",
            "details",
            "result",
            "structuredContent",
            "structured_content",
            "data",
        ],
        header: &["originator", "cli_version", "source", "model_provider", "history_mode", "parent_thread_id"],
        folder: "cwd",
        own_marks: &["# AGENTS.md instructions", "[Request interrupted by user", "<hook_prompt"],
        report_tags: &["<task-notification>", "<subagent_notification>"],
    };
}
