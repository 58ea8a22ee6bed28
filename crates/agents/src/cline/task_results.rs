//! The results of a task's tools, which only the model's own history has. It shares no ids with what was shown.

use std::collections::HashMap;

use super::tasks::TOLD;
use crate::{builder::content_text, journal::Line};

/// For each tool as it is shown, the model's names for it.
const NAMES: [(&str, &[&str]); 9] = [
    ("readFile", &["read_file"]),
    ("editedExistingFile", &["replace_in_file", "write_to_file"]),
    ("newFileCreated", &["write_to_file"]),
    ("appliedDiff", &["apply_diff"]),
    ("listFilesTopLevel", &["list_files"]),
    ("listFilesRecursive", &["list_files"]),
    ("searchFiles", &["search_files"]),
    ("listCodeDefinitionNames", &["list_code_definition_names"]),
    ("newTask", &["new_task"]),
];

struct ToolResult {
    /// Empty for the task's own.
    subagent: String,
    tool: String,
    text: String,
}

pub struct Results(Vec<ToolResult>);

impl Results {
    pub fn in_turn(turn: &[&Line<'_>]) -> Self {
        let mut results = Vec::new();
        let mut tools_by_call: HashMap<String, String> = HashMap::new();
        for line in turn.iter().filter(|line| line.kind == TOLD) {
            let blocks = line.record.get("content").objects();
            for (position, block) in blocks.iter().enumerate() {
                let subagent = line.subagent.to_string();
                match block.kind().as_ref() {
                    "tool_use" => {
                        tools_by_call
                            .insert(block.get("id").text().into_owned(), block.get("name").text().into_owned());
                    }
                    "tool_result" => {
                        let tool =
                            tools_by_call.get(block.get("tool_use_id").text().as_ref()).cloned().unwrap_or_default();
                        let text = content_text(block.get("content"));
                        let text = split_result(&text).map_or(text.as_str(), |(_, result)| result).to_owned();
                        results.push(ToolResult { subagent, tool, text });
                    }
                    _ => {
                        let text = block.get("text").text();
                        let Some((tool, result)) = split_result(&text) else { continue };
                        // Older releases put the result in a block of its own.
                        let next = || blocks.get(position + 1).map(|next| next.get("text").text()).unwrap_or_default();
                        let text = if result.is_empty() { next().into_owned() } else { result.to_owned() };
                        results.push(ToolResult { subagent, tool: tool.to_owned(), text });
                    }
                }
            }
        }
        Self(results)
    }

    /// The earliest result of this tool that has not been taken.
    pub fn take(&mut self, shown_name: &str, subagent: &str) -> Option<String> {
        let own_name = [shown_name];
        let names =
            NAMES.iter().find(|(shown, _)| *shown == shown_name).map_or(own_name.as_slice(), |(_, names)| names);
        let position =
            self.0.iter().position(|result| result.subagent == subagent && names.contains(&result.tool.as_str()))?;
        Some(self.0.remove(position).text)
    }
}

/// The tool and its result in `[read_file for 'a.txt'] Result:\n…`.
fn split_result(text: &str) -> Option<(&str, &str)> {
    let (call, result) = text.strip_prefix('[')?.split_once("] Result:")?;
    Some((call.split(' ').next()?, result.trim()))
}
