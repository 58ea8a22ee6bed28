//! Fits the sections of a brief into its room. What a short one does not need goes to the others.

use recall_model::text::one_line;

use crate::frame::both_ends;

/// Items are cut to the first of these lengths at which all fit, or else to the last.
const ITEM_CHARS: [usize; 4] = [500, 320, 200, 140];
/// For a heading, and for the line that says how many items are left out.
const OVERHEAD_CHARS: usize = 70;

pub struct Section {
    pub heading: &'static str,
    pub body: Body,
}

pub enum Body {
    /// If it does not fit, its start and its end stay.
    Text(String),
    /// If not all fit, the last stay.
    List(Vec<String>),
    /// If not all fit, the first few stay too, as they say what is wanted.
    Story(Vec<String>),
}

/// Together they have at most `chars` characters. Empty sections are left out.
pub fn fit(mut sections: Vec<Section>, chars: usize) -> Vec<String> {
    sections.retain(|section| section.body.chars() > 0);
    let mut smallest_first: Vec<usize> = (0..sections.len()).collect();
    smallest_first.sort_by_cached_key(|position| sections[*position].body.chars());

    let mut texts = vec![String::new(); sections.len()];
    let mut room = chars;
    for (done, position) in smallest_first.into_iter().enumerate() {
        let Section { heading, body } = &sections[position];
        let share = room / (sections.len() - done);
        let text = format!("\n## {heading}\n{}", body.within(share.saturating_sub(OVERHEAD_CHARS)));
        room = room.saturating_sub(text.chars().count() + 1);
        texts[position] = text;
    }
    texts
}

impl Body {
    fn chars(&self) -> usize {
        match self {
            Self::Text(text) => text.trim().chars().count(),
            Self::List(items) | Self::Story(items) => chars_of(&lines_of(items, ITEM_CHARS[0])),
        }
    }

    fn within(&self, room: usize) -> String {
        match self {
            Self::Text(text) => both_ends(text, room),
            Self::List(items) => listed(items, room, 0),
            Self::Story(items) => listed(items, room, room / 3),
        }
    }
}

fn listed(items: &[String], room: usize, room_for_first: usize) -> String {
    let mut lines = Vec::new();
    for chars in ITEM_CHARS {
        lines = lines_of(items, chars);
        if chars_of(&lines) <= room {
            return lines.join("\n");
        }
    }

    let first = count_fitting(lines.iter(), room_for_first);
    let last = count_fitting(lines.iter().rev(), room - chars_of(&lines[..first]));
    let left_out = first..lines.len() - last;
    let place = if first == 0 { "earlier" } else { "more" };
    let remark = format!("({} {place} left out)", left_out.len());
    lines.splice(left_out, [remark]);
    lines.join("\n")
}

fn lines_of(items: &[String], chars: usize) -> Vec<String> {
    items.iter().map(|item| format!("- {}", one_line(item, chars))).collect()
}

/// With a line end for each.
fn chars_of(lines: &[String]) -> usize {
    lines.iter().map(|line| line.chars().count() + 1).sum()
}

fn count_fitting<'a>(lines: impl Iterator<Item = &'a String>, room: usize) -> usize {
    let mut used = 0;
    let mut count = 0;
    for line in lines {
        used += line.chars().count() + 1;
        if used > room {
            break;
        }
        count += 1;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(count: usize) -> Vec<String> {
        (0..count).map(|number| format!("step {number} {}", "and on ".repeat(40))).collect()
    }

    #[test]
    fn a_long_section_gets_the_room_that_the_others_leave() {
        let goal = Section { heading: "Goal", body: Body::Text("Ship it".to_owned()) };
        let later = Section { heading: "Later", body: Body::Story(steps(12)) };

        let texts = fit(vec![goal, later], 2000);

        assert_eq!(texts[0], "\n## Goal\nShip it");
        assert_eq!(texts[1].matches("- step").count(), 12);
    }

    #[test]
    fn what_does_not_fit_keeps_both_its_ends() {
        let long = format!("Read this. {} What now?", "word ".repeat(900));
        let goal = Section { heading: "Goal", body: Body::Text(long) };
        let later = Section { heading: "Later", body: Body::Story(steps(90)) };

        let text = fit(vec![goal, later], 2000).join("\n");

        assert!(text.chars().count() <= 2000);
        for kept in ["Read this.", "What now?", "step 0 ", "step 89 ", "more left out"] {
            assert!(text.contains(kept), "{kept}: {text}");
        }
    }
}
