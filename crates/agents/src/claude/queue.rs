//! Words that were typed while the agent worked.
//!
//! Many releases of 2.1 hand them to the model without a record of their own, so they are only in the queue.

use std::collections::VecDeque;

use recall_model::{Millis, notice};
use serde::{Deserialize, Serialize};

use super::wrappers::typed_part;
use crate::{
    builder::{Builder, content_text},
    json::Object,
};

#[derive(Serialize, Deserialize)]
struct Queued {
    text: String,
    /// For its notice.
    key: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    waiting: VecDeque<Queued>,
    /// Those that left the queue during the turn. The next record may still repeat one.
    sent: Vec<Queued>,
    /// When the last of those left.
    sent_at: Millis,
}

impl Queue {
    /// `record` is a `queue-operation`.
    pub fn follow(&mut self, record: &Object<'_>, out: &Builder<'_>) {
        let text = content_text(record.get("content")).trim().to_owned();
        match record.get("operation").text().as_ref() {
            "enqueue" => self.waiting.push_back(Queued { text, key: out.key(format_args!("queued-{}", out.time())) }),
            "dequeue" => drop(self.waiting.pop_front()),
            "remove" => {
                let position = self.waiting.iter().position(|queued| text.is_empty() || queued.text == text);
                self.sent.extend(position.and_then(|position| self.waiting.remove(position)));
                self.sent_at = out.time();
            }
            // The person took them all back into the editor.
            "popAll" => self.waiting.clear(),
            _ => {}
        }
    }

    /// A record of its own has shown this text.
    pub fn drop_shown(&mut self, text: &str) {
        self.sent.retain(|queued| queued.text != text);
    }

    /// For when the model answers: no record will repeat them any more.
    pub fn show_sent(&mut self, out: &mut Builder<'_>) {
        // The answer before may be written only now.
        if out.time() < self.sent_at {
            return;
        }
        for Queued { text, key } in self.sent.drain(..) {
            let typed = typed_part(&text).unwrap_or_default();
            let is_bare_command = typed.starts_with('/') && !typed.contains(' ');
            if !is_bare_command {
                out.notice_with_key(notice::TYPED, typed, key);
            }
        }
    }
}
