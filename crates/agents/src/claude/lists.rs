//! Claude Code's `history.jsonl`, and each session's `custom-title.json`.

use super::Claude;
use crate::{Lists, Object, Paste, Placeholder, lists::Listed};

impl Lists for Claude {
    fn typed(&self, record: &Object<'_>) -> Listed {
        Listed {
            session_id: record.get("sessionId").text().into_owned(),
            folder: record.get("project").text().into_owned(),
            at: record.get("timestamp").time(),
            text: record.get("display").text().into_owned(),
        }
    }

    fn titled(&self, path: &str, record: &Object<'_>) -> Listed {
        let session_folder = path.rsplit('/').nth(1).unwrap_or_default();
        Listed {
            session_id: session_folder.to_owned(),
            folder: String::new(),
            at: record.get("timestamp").time(),
            text: record.get("customTitle").text().into_owned(),
        }
    }

    fn pastes(&self, record: &Object<'_>, text: &str) -> Vec<Placeholder> {
        let mut pastes = Vec::new();
        for (number, contents) in record.get("pastedContents").object().entries() {
            if let Some(placeholder) = placeholder(text, number)
                && let Some(paste) = paste(&contents.object())
            {
                pastes.push(Placeholder { text: placeholder.to_owned(), paste });
            }
        }
        pastes
    }

    fn names_folders(&self) -> bool {
        true
    }

    fn lists_chosen_titles(&self) -> bool {
        true
    }
}

/// Such as `[Pasted text #1 +39 lines]`.
fn placeholder<'a>(text: &'a str, number: &str) -> Option<&'a str> {
    let opening = format!("[Pasted text #{number}");
    let start = text.find(&format!("{opening} ")).or_else(|| text.find(&format!("{opening}]")))?;
    let end = start + text[start..].find(']')?;
    Some(&text[start..=end])
}

/// A short one is in the line itself.
fn paste(contents: &Object<'_>) -> Option<Paste> {
    if let Some(text) = contents.get("content").string() {
        return Some(Paste::Text(text));
    }
    let hash = contents.get("contentHash").string()?;
    let is_plain = hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_plain.then(|| Paste::File(format!("paste-cache/{hash}.txt")))
}
