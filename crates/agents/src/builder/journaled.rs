//! What the readers of journals need besides: a journal says where its turns end, and holds their subagents' work.

use std::{collections::HashSet, ops::Range};

use recall_model::{Commit, Segment, SegmentKind, Tokens, Usage, notice};

use super::Builder;

const STRAY_WORK: &str = "A subagent did this.";

impl Builder<'_> {
    /// Ends the current turn, whose lines all lie within `span`.
    pub(crate) fn close_turn(&mut self, span: Range<u64>) {
        if !self.keeps_bodies() {
            self.turn.span.start = span.start;
            self.end_turn(span.end);
        }
    }

    /// Directs the current record into the call that started a subagent. If there is none, a notice stands for it.
    pub(crate) fn enter_subagent(&mut self, id: &str) {
        let segments = &self.turn.segments;
        let is_free = |call: &Segment| call.call.starts_subagent() && call.subagent.is_none();
        let is_named_after = |call: &Segment| !call.call_id.is_empty() && id.ends_with(&call.call_id);
        let position = segments.iter().position(|call| call.subagent.as_deref() == Some(id));
        let position = position.or_else(|| segments.iter().position(is_named_after));
        let position = position.or_else(|| segments.iter().position(is_free));

        let position = position.unwrap_or(segments.len());
        if position == segments.len() {
            self.notice_with_key(notice::TASK, STRAY_WORK, format!("{id}:work"));
        }
        if let Some(call) = self.turn.segments.get_mut(position) {
            call.subagent = Some(id.to_owned());
        }
        self.inside_call = Some(position);
    }

    /// Notes which subagent a call started.
    pub fn started_subagent(&mut self, call_id: &str, subagent: Option<String>) {
        if let Some(call) = self.call(call_id).filter(|call| call.call.starts_subagent()) {
            call.subagent = subagent;
        }
    }

    /// Adds a result. If that of a shell command tells its exit status, the status says whether it failed.
    pub fn finish_call(&mut self, call_id: &str, body: String, is_error: bool) {
        let status = crate::of(self.agent).shell_output(&body).exit_status;
        self.finish_with_status(call_id, body, is_error, status);
    }

    /// The same, for an agent that records the status apart from the result.
    pub fn finish_with_status(&mut self, call_id: &str, body: String, is_error: bool, status: Option<i64>) {
        self.exit_status(call_id, || status);
        let status = self.call(call_id).and_then(|call| call.call.exit_status());
        self.result(call_id, body, is_error || status.is_some_and(|status| status != 0), None);
    }

    /// Leaves the calls that have no result without their edits.
    pub(crate) fn drop_unanswered_edits(&mut self) {
        drop_unanswered_edits(&mut self.turn.segments);
    }

    /// An image that is given as a `data:` address. Any other address is passed over.
    pub fn image_at(&mut self, address: &str) {
        let Some((media_type, base64)) = address.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"))
        else {
            return;
        };
        if media_type.starts_with("image/") {
            let body = if self.keeps_bodies() { base64 } else { "" };
            self.push(Segment::new(SegmentKind::Image, media_type, body));
        }
    }

    /// The model that answers from here on.
    pub fn use_model(&mut self, model: Option<String>) {
        if model.is_some() {
            self.model.clone_from(&model);
            self.set_model(model);
        }
    }

    /// What one response of the current model took. `response_id` may be empty.
    pub fn spent(&mut self, response_id: &str, tokens: Tokens, cost: Option<f64>) {
        if tokens.total() > 0 {
            self.usage(Usage {
                response_id: response_id.to_owned(),
                model: self.model.clone().unwrap_or_default(),
                tokens,
                recorded_cost: cost.filter(|cost| cost.is_finite() && *cost > 0.0),
                ..Usage::default()
            });
        }
    }

    /// One that the agent made itself, and not through a tool.
    pub fn commit(&mut self, commit: Commit) {
        self.turn.commits.push(commit);
    }
}

fn drop_unanswered_edits(segments: &mut [Segment]) {
    let results = segments.iter().filter(|segment| segment.kind == SegmentKind::ToolResult);
    let answered: HashSet<String> = results.map(|result| result.call_id.clone()).collect();
    for segment in segments {
        if !answered.contains(&segment.call_id) {
            segment.edits.clear();
        }
        drop_unanswered_edits(&mut segment.segments);
    }
}
