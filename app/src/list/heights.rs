//! Where each row is in the list, in pixels. Rows have one height, and the first of a day has a heading above it.

use std::collections::BTreeSet;

/// These are also in `style/3-list.css`.
const ROW_HEIGHT: usize = 84;
const HIT_HEIGHT: usize = 104;
const HEADING_HEIGHT: usize = 30;

#[derive(Clone, Debug, PartialEq)]
pub struct Heights {
    row: usize,
    /// The rows that are known to start a day. Any that has not been fetched is taken to start none.
    pub day_starts: BTreeSet<usize>,
}

impl Heights {
    pub fn new(is_search: bool) -> Self {
        Self { row: if is_search { HIT_HEIGHT } else { ROW_HEIGHT }, day_starts: BTreeSet::new() }
    }

    /// Of all the rows before `number`, with their headings.
    pub fn above(&self, number: usize) -> usize {
        number * self.row + self.day_starts.range(..number).count() * HEADING_HEIGHT
    }

    /// Under its own heading.
    pub fn top_of(&self, number: usize) -> usize {
        self.above(number) + usize::from(self.day_starts.contains(&number)) * HEADING_HEIGHT
    }

    /// A heading belongs to the row under it.
    pub fn row_at(&self, pixel: usize) -> usize {
        let mut headings_passed = 0;
        let mut latest_start = 0;
        for &start in &self.day_starts {
            if start * self.row + headings_passed * HEADING_HEIGHT > pixel {
                break;
            }
            headings_passed += 1;
            latest_start = start;
        }
        let number = pixel.saturating_sub(headings_passed * HEADING_HEIGHT) / self.row;
        number.max(latest_start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pixel_belongs_to_the_row_that_covers_it() {
        let heights = Heights { day_starts: [0, 1, 4, 9].into(), ..Heights::new(false) };
        for number in 0..12 {
            for pixel in heights.above(number)..heights.above(number + 1) {
                assert_eq!(heights.row_at(pixel), number, "{pixel}");
            }
        }
        assert_eq!(heights.top_of(4), 4 * ROW_HEIGHT + 3 * HEADING_HEIGHT);
    }
}
