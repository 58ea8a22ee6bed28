//! The tags in which clients wrap their own words. It is not XML: nothing in it is escaped.

/// One `<tag attributes>inside</tag>`.
pub struct Element<'a> {
    pub tag: &'a str,
    attributes: &'a str,
    pub inside: &'a str,
    /// All that follows it, without leading spaces.
    pub after: &'a str,
    /// All that follows its opening tag.
    rest: &'a str,
}

impl<'a> Element<'a> {
    /// The one that `text` starts with, if that is closed.
    pub fn leading(text: &'a str) -> Option<Self> {
        let (opening, rest) = text.trim_start().strip_prefix('<')?.split_once('>')?;
        let (tag, attributes) = opening.split_once(' ').unwrap_or((opening, ""));
        let (inside, after) = rest.split_once(&format!("</{tag}>"))?;
        Some(Self { tag, attributes, inside: inside.trim(), after: after.trim_start(), rest })
    }

    /// Those that stand one after another at the start of `text`.
    pub fn all_leading(text: &'a str) -> Vec<Self> {
        std::iter::successors(Self::leading(text), |previous| Self::leading(previous.after)).collect()
    }

    /// Its inside, for a wrapper around a person's words. Those may hold its closing tag.
    pub fn up_to_last_closing(&self) -> &'a str {
        self.rest.rsplit_once(&format!("</{}>", self.tag)).map_or(self.inside, |(inside, _)| inside.trim())
    }

    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let (_, from_value) = self.attributes.split_once(&format!("{name}=\""))?;
        from_value.split('"').next()
    }
}

/// What is left of `text` after the elements at its start whose tags pass.
pub fn after_elements(text: &str, is_skipped: impl Fn(&str) -> bool) -> &str {
    let skipped = Element::all_leading(text).into_iter().take_while(|element| is_skipped(element.tag));
    skipped.last().map_or(text, |last| last.after)
}

/// The trimmed text of the first `<tag>` element, wherever it is. One that is never closed runs to the end.
pub fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let inside = match rest.split_once(&format!("</{tag}>")) {
        Some((inside, _)) => inside,
        None => rest,
    };
    Some(inside.trim())
}

/// A slash command as it was typed. One whose arguments were taken out is as blank as they are.
pub fn slash_command(name: &str, arguments: &str) -> String {
    if crate::is_blanked(arguments) {
        return arguments.to_owned();
    }
    format!("/{name} {arguments}").trim_end().to_owned()
}
