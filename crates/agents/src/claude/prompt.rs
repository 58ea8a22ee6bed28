//! Starts a turn from what a person typed, and only from that.

use super::{
    user::{inside, push_images},
    wrappers::{news, without_context},
};
use crate::{builder::Builder, json::Object, markup::slash_command};

/// The built-in commands that set the agent working on their arguments.
const WORKING_COMMANDS: [&str; 2] = ["goal", "plan"];
/// The arguments with which they do something else.
const SUBCOMMANDS: [&str; 7] = ["clear", "stop", "off", "reset", "none", "cancel", "open"];

pub fn is_working_command(text: &str) -> bool {
    if !text.starts_with("<command-name>") {
        return false;
    }
    let name = inside(text, "command-name").trim_start_matches('/');
    let arguments = inside(text, "command-args");
    let is_subcommand = SUBCOMMANDS.iter().any(|word| arguments.eq_ignore_ascii_case(word));
    WORKING_COMMANDS.contains(&name) && !arguments.is_empty() && !is_subcommand
}

pub fn read_working_command(record: &Object<'_>, text: &str, out: &mut Builder<'_>) {
    start_turn(record, text, Starter::BuiltInCommand, out);
}

/// A message that is marked as a person's. Other programs send theirs the same way.
pub fn read_sent(record: &Object<'_>, text: &str, blocks: &[Object<'_>], out: &mut Builder<'_>) {
    let words = without_context(text);
    let has_image = blocks.iter().any(|block| block.kind() == "image");
    let is_from_keyboard = record.get("promptSource").text() == "typed";
    let news = if is_from_keyboard { None } else { news(words) };

    let is_only_context = words.is_empty() && !has_image;
    if news.is_none() && !is_only_context {
        start_turn(record, text, Starter::Message, out);
    } else {
        let keys = keys_of_prompt(out);
        out.demoted_prompt(&as_strs(&keys), text, record.get("promptId").string());
    }
    if let Some(news) = news {
        out.opening_notice(news.name, &news.body);
    }
    push_images(blocks, out);
}

/// A slash command as it was typed.
pub fn command_line(text: &str) -> String {
    let name = inside(text, "command-name").trim_start_matches('/');
    slash_command(name, inside(text, "command-args"))
}

#[derive(Clone, Copy, PartialEq)]
enum Starter {
    Message,
    BuiltInCommand,
}

fn start_turn(record: &Object<'_>, text: &str, starter: Starter, out: &mut Builder<'_>) {
    let is_custom_command = text.starts_with("<command-message>") && text.contains("<command-name>");
    let is_command = is_custom_command || starter == Starter::BuiltInCommand;
    let words = without_context(text);
    let typed = if is_command { command_line(text) } else { words.to_owned() };
    let written_in = record.get("sessionId").text();
    let is_copy = record.get("forkedFrom").is_present() || written_in != out.head.session_id;

    let mut keys = keys_of_prompt(out);
    let prompt_id = record.get("promptId").string();
    let started = match starter {
        Starter::Message => out.prompt(&as_strs(&keys), typed, prompt_id),
        Starter::BuiltInCommand => {
            // Without an id of its own, it would get that of the next prompt.
            keys.push(out.time_key());
            out.promoted_prompt(&as_strs(&keys), typed, prompt_id)
        }
    };
    if let Some(turn) = started {
        turn.is_copy = is_copy;
        turn.lineage.wrapped = (words != text).then(|| text.to_owned());
    }
}

fn keys_of_prompt(out: &Builder<'_>) -> Vec<String> {
    match out.record_id.clone() {
        Some(uuid) => vec![uuid],
        None => vec![out.head.session_id.clone(), out.released_count().to_string()],
    }
}

fn as_strs(keys: &[String]) -> Vec<&str> {
    keys.iter().map(String::as_str).collect()
}
