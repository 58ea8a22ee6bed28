//! Follows a line back through edits by its number alone, for a file whose text is nowhere to be had.

use recall_model::Change;

/// What a change did to one line.
#[derive(Debug, PartialEq)]
pub enum Origin {
    Written,
    /// Before the change, the line had this number.
    Moved(usize),
    /// The change does not say where in the file it was.
    Untold,
}

/// `number` is the line's after the change.
pub fn origin(change: &Change, number: usize) -> Origin {
    match change {
        Change::Patch { diff } => origin_in_patch(diff, number),
        Change::Write { .. } | Change::Replace { .. } | Change::Delete => Origin::Untold,
    }
}

fn origin_in_patch(diff: &str, number: usize) -> Origin {
    // Of the next line on each side.
    let mut old = 1;
    let mut new = 1;
    let mut is_numbered = false;
    for line in diff.lines() {
        if line.starts_with("@@") {
            let Some((old_start, new_start)) = starts(line) else { return Origin::Untold };
            is_numbered = true;
            if new_start > number {
                break;
            }
            old = old_start;
            new = new_start;
        } else if !is_numbered {
            return Origin::Untold;
        } else if line.starts_with('-') {
            old += 1;
        } else if line.starts_with('+') {
            if new == number {
                return Origin::Written;
            }
            new += 1;
        } else if !line.starts_with('\\') {
            if new == number {
                break;
            }
            old += 1;
            new += 1;
        }
    }
    Origin::Moved((number + old).saturating_sub(new))
}

/// From a heading such as `@@ -12,3 +14,4 @@`.
fn starts(heading: &str) -> Option<(usize, usize)> {
    let start = |sign: char| {
        let range = heading.split(' ').find_map(|word| word.strip_prefix(sign))?;
        range.split(',').next()?.parse::<u32>().ok().map(|start| start as usize)
    };
    Some((start('-')?, start('+')?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_written_by_a_hunk_or_moved_by_those_above_it() {
        let patch = Change::Patch { diff: "@@ -3,2 +3,3 @@\n same\n-old\n+new\n+newer\n".to_owned() };

        let origins = [1, 3, 4, 5, 9].map(|number| origin(&patch, number));

        assert_eq!(origins, [Origin::Moved(1), Origin::Moved(3), Origin::Written, Origin::Written, Origin::Moved(8)]);
        assert_eq!(origin(&Change::Patch { diff: "@@ fn a\n+x\n".to_owned() }, 1), Origin::Untold);
    }
}
