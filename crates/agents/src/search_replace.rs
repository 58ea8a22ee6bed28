//! Edits that a model writes as SEARCH and REPLACE blocks.

use recall_model::Change;

/// Models do not always repeat a mark's sign as often as they were told to.
const MIN_SIGNS: usize = 3;

#[derive(Debug, Default, PartialEq)]
pub struct Block<'a> {
    /// The last line before it that may name a file.
    pub heading: &'a str,
    pub old: String,
    pub new: String,
}

impl Block<'_> {
    pub fn change(self) -> Change {
        Change::Replace { old: self.old, new: self.new }
    }
}

#[derive(Clone, Copy)]
enum Part {
    Outside,
    Old,
    New,
}

/// The blocks that are complete.
pub fn blocks(text: &str) -> Vec<Block<'_>> {
    let mut found = Vec::new();
    let mut block = Block::default();
    let mut part = Part::Outside;
    for line in text.split_inclusive('\n') {
        let bare = line.trim();
        match part {
            Part::Outside if is_mark(bare, ['<', '-'], " SEARCH") => part = Part::Old,
            Part::Outside if bare.is_empty() || bare.starts_with("```") => {}
            Part::Outside => block.heading = bare.trim_matches(['`', '*', ':', '#', ' ']),
            Part::Old if is_mark(bare, ['='; 2], "") => part = Part::New,
            Part::Old if block.old.is_empty() && is_line_hint(bare) => {}
            Part::Old => block.old.push_str(line),
            Part::New if is_mark(bare, ['>', '+'], " REPLACE") => {
                let next = Block { heading: block.heading, ..Block::default() };
                found.push(std::mem::replace(&mut block, next));
                part = Part::Outside;
            }
            Part::New => block.new.push_str(line),
        }
    }
    found
}

fn is_mark(line: &str, signs: [char; 2], word: &str) -> bool {
    line.strip_suffix(word).is_some_and(|start| start.len() >= MIN_SIGNS && start.trim_start_matches(signs).is_empty())
}

/// Some agents open a block with where it stands, and a rule.
fn is_line_hint(line: &str) -> bool {
    line.starts_with(":start_line:") || line.starts_with(":end_line:") || line == "-------"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_same_block() {
        for text in [
            "a.py\n```py\n<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n```",
            "a.py\n------- SEARCH\nold\n=======\nnew\n+++++++ REPLACE",
            "**a.py**\n<<<<<<< SEARCH\n:start_line:2\n-------\nold\n=======\nnew\n>>>>>>> REPLACE\n<<<<<<< SEARCH\ncut",
        ] {
            assert_eq!(blocks(text), [Block { heading: "a.py", old: "old\n".into(), new: "new\n".into() }], "{text}");
        }
    }
}
