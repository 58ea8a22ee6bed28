//! The route's fields that take one of a few values.

/// An enum whose variants are spelled as words. The default is spelled as nothing, which keeps it out of URLs.
pub trait Choice: Copy + Default + 'static {
    const ALL: &'static [Self];

    fn spelling(self) -> &'static str;

    /// An unknown spelling is the default.
    fn from_spelling(spelling: &str) -> Self {
        Self::ALL.iter().copied().find(|choice| choice.spelling() == spelling).unwrap_or_default()
    }
}

/// How a search reads its text, and where it looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SearchMode {
    #[default]
    Words,
    /// Words, in tool output too.
    Output,
    Regex,
}

/// What the list's rows are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Turns,
    Sessions,
    Bookmarks,
    Trash,
}

/// The order of a search's hits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sort {
    #[default]
    Best,
    Newest,
}

/// What the usage page's charts count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Measure {
    #[default]
    Prompts,
    Sessions,
    Tokens,
    Cost,
}

/// What one bar of the usage page's timeline stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Span {
    /// Whichever suits the length of the period.
    #[default]
    Fitting,
    Day,
    Month,
}

/// What the memory page lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Log {
    #[default]
    Injections,
    Searches,
}

impl Choice for SearchMode {
    const ALL: &'static [Self] = &[Self::Words, Self::Output, Self::Regex];

    fn spelling(self) -> &'static str {
        match self {
            Self::Words => "",
            Self::Output => "output",
            Self::Regex => "regex",
        }
    }
}

impl Choice for View {
    const ALL: &'static [Self] = &[Self::Turns, Self::Sessions, Self::Bookmarks, Self::Trash];

    fn spelling(self) -> &'static str {
        match self {
            Self::Turns => "",
            Self::Sessions => "sessions",
            Self::Bookmarks => "bookmarks",
            Self::Trash => "trash",
        }
    }
}

impl Choice for Sort {
    const ALL: &'static [Self] = &[Self::Best, Self::Newest];

    fn spelling(self) -> &'static str {
        match self {
            Self::Best => "",
            Self::Newest => "newest",
        }
    }
}

impl Choice for Measure {
    const ALL: &'static [Self] = &[Self::Prompts, Self::Sessions, Self::Tokens, Self::Cost];

    fn spelling(self) -> &'static str {
        match self {
            Self::Prompts => "",
            Self::Sessions => "sessions",
            Self::Tokens => "tokens",
            Self::Cost => "cost",
        }
    }
}

impl Choice for Span {
    const ALL: &'static [Self] = &[Self::Fitting, Self::Day, Self::Month];

    fn spelling(self) -> &'static str {
        match self {
            Self::Fitting => "",
            Self::Day => "day",
            Self::Month => "month",
        }
    }
}

impl Choice for Log {
    const ALL: &'static [Self] = &[Self::Injections, Self::Searches];

    fn spelling(self) -> &'static str {
        match self {
            Self::Injections => "",
            Self::Searches => "searches",
        }
    }
}
