//! Syntax colour, as a few classes that each theme styles.

use std::sync::LazyLock;

use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::{
    Renderer,
    html::{Layer, escape},
};

/// Grammars take time that can grow faster than the text, so the rest of a long block is left plain.
const MAX_COLOURED_BYTES: usize = 48_000;
const MAX_LINE_BYTES: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "c-comment"),
        ("string", "c-string"),
        ("constant", "c-constant"),
        ("keyword.operator", ""),
        ("keyword", "c-keyword"),
        ("storage", "c-keyword"),
        ("entity.name", "c-name"),
        ("support.function", "c-name"),
        ("support.type", "c-name"),
        ("variable.function", "c-name"),
        ("markup.heading", "c-name"),
        ("markup.inserted", "c-string"),
        ("markup.deleted", "t-1"),
    ];
    classes.into_iter().filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, class))).collect()
});

/// Colours consecutive lines of one file.
pub struct Colourist {
    state: Option<(ParseState, ScopeStack)>,
    budget: usize,
}

impl Colourist {
    /// `language` is a name, an extension or a path.
    pub fn new(language: &str) -> Self {
        let token = recall_model::text::file_name(language).rsplit('.').next().filter(|token| !token.is_empty());
        let syntax = token.and_then(|token| SYNTAXES.find_syntax_by_token(if token == "shell" { "sh" } else { token }));
        Self { state: syntax.map(|syntax| (ParseState::new(syntax), ScopeStack::new())), budget: MAX_COLOURED_BYTES }
    }

    /// `line` has no line break.
    pub fn line(&mut self, line: &str) -> Layer {
        self.budget = self.budget.saturating_sub(line.len() + 1);
        let mut layer = Layer::new();
        let Some((parser, stack)) = self.state.as_mut().filter(|_| self.budget > 0 && line.len() <= MAX_LINE_BYTES)
        else {
            return layer;
        };
        let changes = parser.parse_line(&format!("{line}\n"), &SYNTAXES).unwrap_or_default();
        let mut start = 0;
        for (at, change) in changes.iter().map(|(at, change)| (*at, Some(change))).chain([(line.len(), None)]) {
            let end = at.clamp(start, line.len());
            match (class(stack).filter(|_| start < end), layer.last_mut()) {
                (Some(class), Some((last, last_class))) if last.end == start && *last_class == class => last.end = end,
                (Some(class), _) => layer.push((start..end, class)),
                (None, _) => {}
            }
            start = end;
            change.and_then(|change| stack.apply(change).ok());
        }
        layer
    }
}

fn class(stack: &ScopeStack) -> Option<&'static str> {
    let innermost =
        stack.as_slice().iter().rev().find_map(|scope| CLASSES.iter().find(|(kind, _)| kind.is_prefix_of(*scope)));
    innermost.map(|(_, class)| *class).filter(|class| !class.is_empty())
}

impl Renderer<'_> {
    pub(crate) fn code(&self, code: &str, language: &str) -> String {
        let mut html = String::from("<div class=\"code\"><button type=\"button\" class=\"copy-code needs-wasm\">");
        escape(self.copy_label, &mut html);
        html.push_str("</button><pre tabindex=\"0\"><code>");
        let mut colourist = Colourist::new(language);
        for (number, line) in code.lines().enumerate() {
            html.push_str(if number == 0 { "" } else { "\n" });
            self.paint(line, &[&colourist.line(line)], &mut html);
        }
        html + "</code></pre></div>"
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn known_languages_are_coloured_and_others_are_only_escaped() {
        let renderer = crate::for_tests();
        assert!(renderer.code("let a = 1; // <b>", "rust").contains(r#"<span class="c-comment">// &lt;b&gt;</span>"#));
        assert!(renderer.code("const a = 1", "src/cart.ts").contains(r#"<span class="c-keyword">const</span>"#));
        assert!(renderer.code("let <b>", "\"><x").contains("<code>let &lt;b&gt;</code>"));
    }
}
