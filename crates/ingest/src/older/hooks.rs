//! The hooks of the tools that Recall replaces.

pub struct OldHook {
    /// What its command holds.
    pub sign: &'static str,
    pub name: &'static str,
    pub successor: Successor,
}

/// The part of Recall that does an old hook's work.
pub enum Successor {
    Capture,
    Memory,
    SecondBrain,
}

pub const OLD_HOOKS: [OldHook; 4] = [
    OldHook { sign: "hooks/log_prompt.py", name: "the original Recall's hook", successor: Successor::Capture },
    OldHook { sign: "claude-vault import", name: "claude-vault's hooks", successor: Successor::Capture },
    OldHook { sign: "claude-recall-hook.py", name: "agent-memory-kit's hook", successor: Successor::Memory },
    OldHook { sign: "/claude-code-hooks/session-", name: "Second Brain's hooks", successor: Successor::SecondBrain },
];
