//! The texts of one language, from a locale file.

use toml::{Table, Value};

pub struct Words(Table);

impl Words {
    /// A file that is not TOML gives no texts. Locale files are part of the program, and tests read each one.
    pub fn parse(locale_file: &str) -> Self {
        Self(locale_file.parse().unwrap_or_default())
    }

    /// The text of a dotted key such as `app.save`, with each `%{name}` in it replaced by its value.
    /// An unknown key is shown as it is.
    pub fn text(&self, key: &str, values: &[(&str, &str)]) -> String {
        let Some(template) = self.template(key) else {
            return key.to_owned();
        };

        let mut text = template.to_owned();
        for (name, value) in values {
            let placeholder = format!("%{{{name}}}");
            text = text.replace(&placeholder, value);
        }
        text
    }

    fn template(&self, key: &str) -> Option<&str> {
        let mut parts = key.split('.');
        let mut entry: &Value = self.0.get(parts.next()?)?;
        for part in parts {
            entry = entry.get(part)?;
        }
        entry.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dotted_key_finds_its_text_and_fills_it_in() {
        let words = Words::parse("[list]\nmore.other = \"%{n} more\"");

        assert_eq!(words.text("list.more.other", &[("n", "3")]), "3 more");
        assert_eq!(words.text("list.more", &[]), "list.more");
        assert_eq!(words.text("list.less", &[]), "list.less");
    }
}
