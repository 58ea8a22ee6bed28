//! Totals, tables and charts of how much the agents were used.

use serde::{Deserialize, Serialize};

use super::Figure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UsageView {
    pub totals: Vec<Figure>,
    pub kinds: Table,
    pub timeline: Timeline,
    pub months: Table,
    pub calendar: Calendar,
    pub charts: Vec<BarChart>,
    pub footnote: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub headings: Vec<String>,
    pub rows: Vec<TableRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableRow {
    pub label: String,
    pub href: Option<String>,
    pub cells: Vec<String>,
}

/// The whole period, a day or a month to a bar.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub is_by_month: bool,
    pub bars: Vec<Bar>,
    /// The labels under it: its start, its tallest bar, and its end.
    pub axis: [String; 3],
    pub remark: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calendar {
    pub weeks: Vec<Week>,
    pub remark: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Week {
    /// Empty unless a month starts in this week.
    pub month: String,
    /// From Monday on. A day with no turns is `None`.
    pub days: Vec<Option<Bar>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BarChart {
    pub heading: String,
    /// Largest first.
    pub bars: Vec<Bar>,
    /// Those that are folded away, and one bar that stands for them all.
    pub others: Option<(Bar, Vec<Bar>)>,
    /// Why the bars do not add up to the total, if they do not.
    pub remark: String,
}

/// A figure, and the way to the turns behind it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub label: String,
    pub value: String,
    /// Of the largest beside it.
    pub percent: u8,
    /// Empty if there are no turns.
    pub href: String,
}
