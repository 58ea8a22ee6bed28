//! Replays a session's log of mutations. A value is taken apart only where a mutation reaches into it.

use crate::{Json, journal::raw};

/// No mutation that VS Code writes reaches this deep.
const MAX_DEPTH: usize = 32;

enum Node<'a> {
    Whole(Json<'a>),
    Object(Vec<(String, Node<'a>)>),
    Array(Vec<Node<'a>>),
}

/// The session as JSON. Empty if the log has no state to start from.
pub fn replay(log: &[Json<'_>]) -> String {
    let mut state: Option<Node<'_>> = None;
    for mutation in log {
        let value = mutation.get("v");
        match (mutation.get("kind").int(), &mut state) {
            (Some(0), _) => state = Some(Node::Whole(value)),
            (Some(kind), Some(state)) => apply(kind, *mutation, state),
            _ => {}
        }
    }
    state.map(|state| state.to_json()).unwrap_or_default()
}

fn apply<'a>(kind: i64, mutation: Json<'a>, state: &mut Node<'a>) {
    let path = mutation.get("k").array();
    if path.len() > MAX_DEPTH {
        return;
    }
    let Some(target) = path.into_iter().try_fold(state, Node::child) else { return };
    match kind {
        1 => *target = Node::Whole(mutation.get("v")),
        2 => {
            let Some(items) = target.items() else { return };
            if let Some(length) = mutation.get("i").int().and_then(|length| usize::try_from(length).ok()) {
                items.truncate(length);
            }
            items.extend(mutation.get("v").array().into_iter().map(Node::Whole));
        }
        3 => *target = Node::Whole(Json::default()),
        _ => {}
    }
}

impl<'a> Node<'a> {
    /// `step` is a key or an index. A key that is missing is added.
    fn child(&mut self, step: Json<'_>) -> Option<&mut Self> {
        if !step.is_text() {
            return self.items()?.get_mut(usize::try_from(step.int()?).ok()?);
        }
        let fields = self.fields()?;
        let position = fields.iter().position(|(name, _)| *name == step.text()).unwrap_or(fields.len());
        if position == fields.len() {
            fields.push((step.text().into_owned(), Node::Whole(Json::default())));
        }
        Some(&mut fields[position].1)
    }

    fn fields(&mut self) -> Option<&mut Vec<(String, Self)>> {
        if let Self::Whole(json) = *self {
            *self = Self::Object(
                json.object().entries().map(|(name, value)| (name.to_owned(), Self::Whole(value))).collect(),
            );
        }
        if let Self::Object(fields) = self { Some(fields) } else { None }
    }

    fn items(&mut self) -> Option<&mut Vec<Self>> {
        if let Self::Whole(json) = *self {
            *self = Self::Array(json.array().into_iter().map(Self::Whole).collect());
        }
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    /// Empty for a value that was removed.
    fn to_json(&self) -> String {
        match self {
            Self::Whole(json) => json.source().to_owned(),
            Self::Object(fields) => {
                let values: Vec<String> = fields.iter().map(|(_, value)| value.to_json()).collect();
                raw::object(fields.iter().zip(&values).map(|((name, _), value)| (name.as_str(), value.as_str())))
            }
            Self::Array(items) => {
                let values: Vec<String> = items.iter().map(Self::to_json).filter(|value| !value.is_empty()).collect();
                raw::array(&values)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_was_saved_halfway_is_spliced() {
        let log = [
            r#"{"kind":0,"v":{"requests":[],"draft":"x"}}"#,
            r#"{"kind":2,"k":["requests"],"v":[{"response":["a","b-"]},{"response":[]}]}"#,
            r#"{"kind":2,"k":["requests",0,"response"],"i":1,"v":["bc"]}"#,
            r#"{"kind":1,"k":["requests",0,"result"],"v":{}}"#,
            r#"{"kind":1,"k":["requests",7,"result"],"v":{}}"#,
            r#"{"kind":2,"k":["requests"],"i":1}"#,
            r#"{"kind":3,"k":["draft"]}"#,
        ];
        assert_eq!(replay(&log.map(raw::lenient)), r#"{"requests":[{"response":["a","bc"],"result":{}}]}"#);
    }
}
