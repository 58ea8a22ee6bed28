//! Syntax colour, as a few classes that each theme styles.

use std::{ops::Range, sync::LazyLock};

use recall_model::text::file_name;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use crate::{
    Renderer,
    html::{Layer, escape, extend_layer},
};

/// Grammars take time that can grow faster than the text, so the rest of a long block is left plain.
const MAX_COLOURED_BYTES: usize = 48_000;
const MAX_LINE_BYTES: usize = 1000;

/// The class of each kind of scope. The first kind that fits counts, and an empty class leaves the text plain.
const SCOPE_CLASSES: [(&str, &str); 13] = [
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

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static CLASSES: LazyLock<Vec<ScopeClass>> = LazyLock::new(|| {
    let mut classes = Vec::new();
    for (name, class) in SCOPE_CLASSES {
        if let Ok(kind) = Scope::new(name) {
            classes.push(ScopeClass { kind, class });
        }
    }
    classes
});

/// Colours consecutive lines of one file.
pub struct Colourist {
    /// `None` if the language is not known.
    state: Option<State>,
    /// How many more bytes may be coloured.
    budget: usize,
}

impl Colourist {
    /// `language` is a name, an extension or a path.
    pub fn new(language: &str) -> Self {
        let state =
            syntax_of(language).map(|syntax| State { parser: ParseState::new(syntax), scopes: ScopeStack::new() });
        Self { state, budget: MAX_COLOURED_BYTES }
    }

    /// `line` has no line break.
    pub fn line(&mut self, line: &str) -> Layer {
        self.budget = self.budget.saturating_sub(line.len() + 1);
        if self.budget == 0 || line.len() > MAX_LINE_BYTES {
            return Layer::new();
        }
        match &mut self.state {
            Some(state) => state.colour_line(line),
            None => Layer::new(),
        }
    }
}

impl Renderer<'_> {
    pub(crate) fn colourist(&self, language: &str) -> Colourist {
        Colourist::new(if self.has_colour { language } else { "" })
    }

    pub fn code(&self, code: &str, language: &str) -> String {
        let mut html = String::from("<div class=\"code\"><button type=\"button\" class=\"copy-code needs-wasm\">");
        escape(self.copy_label, &mut html);
        html.push_str("</button><pre tabindex=\"0\"><code>");
        let mut colourist = self.colourist(language);
        for (number, line) in code.lines().enumerate() {
            if number > 0 {
                html.push('\n');
            }
            let colours = colourist.line(line);
            self.paint(line, &[&colours], &mut html);
        }
        html.push_str("</code></pre></div>");
        html
    }
}

struct ScopeClass {
    kind: Scope,
    class: &'static str,
}

/// What a grammar carries over from one line to the next.
struct State {
    parser: ParseState,
    scopes: ScopeStack,
}

impl State {
    fn colour_line(&mut self, line: &str) -> Layer {
        let changes = self.parser.parse_line(&format!("{line}\n"), &SYNTAXES).unwrap_or_default();
        let mut layer = Layer::new();
        let mut start = 0;
        for (at, change) in changes {
            let end = at.clamp(start, line.len());
            self.colour(start..end, &mut layer);
            start = end;
            // A change that fails costs only colour.
            let _ = self.scopes.apply(&change);
        }
        self.colour(start..line.len(), &mut layer);
        layer
    }

    fn colour(&self, place: Range<usize>, layer: &mut Layer) {
        if !place.is_empty()
            && let Some(class) = self.class()
        {
            extend_layer(layer, place, class);
        }
    }

    /// The innermost scope of a known kind decides.
    fn class(&self) -> Option<&'static str> {
        let mut outwards = self.scopes.as_slice().iter().rev();
        let known = outwards.find_map(|scope| CLASSES.iter().find(|known| known.kind.is_prefix_of(*scope)))?;
        if known.class.is_empty() { None } else { Some(known.class) }
    }
}

fn syntax_of(language: &str) -> Option<&'static SyntaxReference> {
    let extension = file_name(language).rsplit('.').next()?;
    match extension {
        "" => None,
        "shell" => SYNTAXES.find_syntax_by_token("sh"),
        _ => SYNTAXES.find_syntax_by_token(extension),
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
