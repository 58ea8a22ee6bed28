//! Messages as the model was given them, which the command line's store and the transcripts hold.

use jiff::{civil::DateTime, tz::TimeZone};
use recall_model::{MINUTE, Millis, SegmentKind, notice};

use crate::{
    Json, Object,
    builder::{Builder, content_text},
    input_text,
    journal::{Entry, Line, Session, Use, raw},
    markup,
};

pub const STORED: &str = "stored";
pub const TRANSCRIBED: &str = "transcribed";
/// Stands for reasoning that was left out.
const REDACTED: &str = "[REDACTED]";

pub fn entry(kind: &'static str, message: Json<'_>) -> Entry {
    let sent = sent_text(message);
    let at = markup::element(&sent, "timestamp").and_then(time_in);
    Entry { opens: typed_part(&sent).is_some(), ..Entry::new(kind, "", at, message.source()) }
}

pub fn add_all(messages: Vec<Entry>, session: &mut Session) {
    for entry in messages {
        let sent = sent_text(raw::lenient(&entry.record));
        match typed_part(&sent) {
            Some(typed) => session.open_turn_by_text(typed, entry),
            None => session.push(entry),
        }
    }
}

/// A transcript has it one level down.
pub fn content_of(message: Json<'_>) -> Json<'_> {
    let inner = message.get("message");
    if inner.is_present() { inner.get("content") } else { message.get("content") }
}

/// Empty unless the message is in the person's name.
pub fn sent_text(message: Json<'_>) -> String {
    if message.get("role").text() == "user" { content_text(content_of(message)) } else { String::new() }
}

/// Whatever stands outside the tag is context.
fn typed_part(sent: &str) -> Option<&str> {
    let (_, rest) = sent.split_once("<user_query>")?;
    Some(rest.rsplit_once("</user_query>").map_or(rest, |(typed, _)| typed).trim())
}

/// From `Monday, Jul 27, 2026, 3:25 PM (UTC+5:30)`. Without an offset it is UTC, and without a zone, this machine's.
fn time_in(text: &str) -> Option<Millis> {
    let (_weekday, rest) = text.split_once(", ")?;
    let (clock, zone) = rest.split_once(" (UTC").map_or((rest, None), |(clock, zone)| (clock, Some(zone)));
    let time = DateTime::strptime("%b %d, %Y, %I:%M %p", clock.replace('\u{202f}', " ").trim()).ok()?;
    let in_zone = |zone: TimeZone| Some(time.to_zoned_datetime(zone).ok()?.timestamp().as_millisecond());
    let Some(offset) = zone.map(|zone| zone.trim_end_matches(')')) else { return in_zone(TimeZone::system()) };

    let (hours, minutes) = offset.split_once(':').unwrap_or((offset, "0"));
    let minutes = i64::from(hours.parse::<i8>().unwrap_or(0)).abs() * 60 + i64::from(minutes.parse::<u8>().ok()?);
    let ahead = if offset.starts_with('-') { -minutes } else { minutes };
    Some(in_zone(TimeZone::UTC)? - ahead * MINUTE)
}

pub fn read(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    let message = line.record;
    let content = content_of(message);
    match message.get("role").text().as_ref() {
        "user" => match typed_part(&sent_text(message)) {
            Some(typed) if line.opens => line.prompt(typed, out),
            Some(task) => out.notice(notice::MESSAGE, task),
            None => return Use::Bookkeeping,
        },
        "assistant" | "tool" => {
            out.use_model(message.get("providerOptions").get("cursor").get("modelName").string());
            out.text(SegmentKind::Text, "", &content.text());
            content.objects().iter().for_each(|block| read_block(block, out));
        }
        "system" => return Use::Bookkeeping,
        "" if message.get("type").text() == "turn_ended" => return Use::Bookkeeping,
        role => return Use::Unknown(format!("{role}{}", message.get("type").text())),
    }
    Use::Conversation
}

fn read_block(block: &Object<'_>, out: &mut Builder<'_>) {
    let id = block.get("toolCallId").text();
    match block.kind().as_ref() {
        "text" => out.text(SegmentKind::Text, "", block.get("text").text().replace(REDACTED, "").trim()),
        "reasoning" => out.text(SegmentKind::Thinking, "", &block.get("text").text()),
        "redacted-reasoning" => {}
        "tool_use" => out.push_call(&block.get("name").text(), "", block.get("input").source()),
        "tool-call" => out.push_call(&block.get("toolName").text(), &id, block.get("args").source()),
        "tool-result" => {
            let body = input_text(block.get("result").source());
            let exit_status = body.strip_prefix("Exit code: ").and_then(|rest| rest.lines().next()?.parse().ok());
            out.finish_with_status(&id, body, block.get("isError").is_true(), exit_status);
        }
        kind => out.unknown_block(kind),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_in_its_own_zone() {
        let noon = Some(1_795_003_200_000);
        assert_eq!(time_in("Wednesday, Nov 18, 2026, 12:00 PM (UTC)"), noon);
        assert_eq!(time_in("Wednesday, Nov 18, 2026, 5:30 PM (UTC+5:30)"), noon);
        assert_eq!(time_in("Wednesday, Nov 18, 2026, 8:30 AM (UTC-3:30)"), noon);
    }
}
