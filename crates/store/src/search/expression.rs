//! A query in FTS5's language. Tokens hold only letters and digits, so none can break out of its quotes.

use std::{
    collections::{BTreeSet, HashSet},
    sync::LazyLock,
};

use recall_model::Part;

use super::query::{Node, Query, Term};

/// Words that say little about a topic. They count in a full match, but not in a partial one.
const COMMON_WORDS: &str = "a about after again all also am an and any are as at be been before being but by can \
    could did do does doing for from had has have he her here him his how i if in into is it its just me more my no \
    not of on or our out please s she should so some t than that the their them then there these they this those to \
    up us was we were what when where which while who whom why will with would you your";

const MAX_PAIRS: usize = 40;

/// One word of a query, which a partial match may hold without the others.
#[derive(Clone, Debug)]
pub struct Single {
    pub expression: String,
    pub stem: String,
}

impl Query {
    /// Matches the turns that satisfy the whole query. `None` if it has no letter or digit.
    pub(super) fn full_expression(&self) -> Option<String> {
        let expression = self.expression(self.root.as_ref()?)?;
        Some(self.within_part(&expression))
    }

    /// Matches the turns that hold all of the words in the order in which they were typed.
    pub(super) fn passage_expression(&self) -> Option<String> {
        let mut whole = Term::new(&self.passage()?, true);
        whole.is_prefix |= self.terms.last()?.is_prefix;
        Some(self.within_part(&whole.expression()?))
    }

    /// Matches the turns that hold two of the words side by side, as they were typed.
    pub(super) fn pairs_expression(&self, is_worth_it: impl Fn(&str) -> bool) -> Option<String> {
        let stems: Vec<&String> = self.terms.iter().flat_map(|term| &term.stems).collect();
        let telling = stems.windows(2).filter(|pair| pair.iter().any(|stem| is_worth_it(stem)));
        let pairs: BTreeSet<String> = telling.take(MAX_PAIRS).map(|pair| quoted(pair.iter().copied())).collect();
        Some(self.within_part(&joined(pairs.into_iter().collect(), " OR ")?))
    }

    /// The words that a partial match could be made of.
    pub(super) fn singles(&self) -> Vec<Single> {
        let month_terms = self.month().map(|month| month.terms).unwrap_or_default();
        let mut singles = Vec::new();
        for (at, term) in self.terms.iter().enumerate() {
            if !term.is_common() && !month_terms.contains(&at) {
                singles.extend(term.singles());
            }
        }

        let mut seen = HashSet::new();
        let mut distinct = Vec::new();
        for single in singles {
            if seen.insert(single.expression.clone()) {
                distinct.push(Single { expression: self.within_part(&single.expression), stem: single.stem });
            }
        }
        distinct
    }

    fn within_part(&self, expression: &str) -> String {
        match self.part {
            Some(Part::Prompt) => format!("prompt: ({expression})"),
            Some(Part::Response) => format!("prose: ({expression})"),
            Some(Part::Tools) => format!("tools: ({expression})"),
            Some(Part::Subagent) => format!("subagents: ({expression})"),
            Some(Part::Output) | None => expression.to_owned(),
        }
    }

    fn expression(&self, node: &Node) -> Option<String> {
        match node {
            Node::Term(term) => self.terms[*term].expression(),
            Node::Any(choices) => self.joined_nodes(choices, " OR "),
            Node::All { wanted, unwanted } => {
                let wanted = self.joined_nodes(wanted, " AND ")?;
                match self.joined_nodes(unwanted, " OR ") {
                    Some(unwanted) => Some(format!("({wanted} NOT {unwanted})")),
                    None => Some(wanted),
                }
            }
        }
    }

    fn joined_nodes(&self, nodes: &[Node], operator: &str) -> Option<String> {
        let expressions = nodes.iter().filter_map(|node| self.expression(node)).collect();
        joined(expressions, operator)
    }
}

impl Term {
    pub(super) fn is_common(&self) -> bool {
        !self.is_quoted && self.stems.len() == 1 && is_common(&self.last_word)
    }

    pub(super) fn expression(&self) -> Option<String> {
        let (last_stem, before) = self.stems.split_last()?;
        let ending_in = |word: &String| quoted(before.iter().chain([word]));

        let mut forms = Vec::new();
        if self.is_prefix {
            forms.push(ending_in(&self.last_word) + "*");
            forms.extend(self.completions.iter().filter(|stem| *stem != last_stem).map(ending_in));
        }
        let prefix_covers_stem = self.is_prefix && last_stem.starts_with(&self.last_word);
        if !prefix_covers_stem {
            forms.push(ending_in(last_stem));
        }
        if !self.parts.is_empty() {
            forms.push(quoted(&self.parts));
        }
        joined(forms, " OR ")
    }

    fn singles(&self) -> Vec<Single> {
        // An unspaced sentence is many words, a Korean word carries its particle, and a path has parts.
        if !self.is_quoted && self.stems.len() > 1 {
            let telling = self.stems.iter().filter(|stem| !is_common(stem));
            return telling.map(|stem| Single { expression: quoted([stem]), stem: stem.clone() }).collect();
        }
        let Some(expression) = self.expression() else { return Vec::new() };
        let stem = self.stems.last().cloned().unwrap_or_default();
        vec![Single { expression, stem }]
    }
}

pub fn is_common(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| COMMON_WORDS.split_whitespace().collect());
    WORDS.contains(word)
}

pub(super) fn any_of<'a>(singles: impl IntoIterator<Item = &'a Single>) -> Option<String> {
    joined(singles.into_iter().map(|single| single.expression.clone()).collect(), " OR ")
}

pub(super) fn quoted<'a>(tokens: impl IntoIterator<Item = &'a String>) -> String {
    let tokens: Vec<&str> = tokens.into_iter().map(String::as_str).collect();
    format!("\"{}\"", tokens.join(" "))
}

pub(super) fn joined(mut expressions: Vec<String>, operator: &str) -> Option<String> {
    if expressions.len() > 1 { Some(format!("({})", expressions.join(operator))) } else { expressions.pop() }
}

#[cfg(test)]
mod tests {
    use recall_model::{Agent, Filter};

    use super::*;

    fn parse(text: &str) -> Query {
        Query::parse(text, Filter::default(), false).unwrap()
    }

    #[track_caller]
    fn check(text: &str, expression: &str) {
        assert_eq!(parse(text).full_expression().unwrap_or_default().replace('"', "'"), expression);
    }

    #[test]
    fn punctuation_and_capitals_are_text() {
        check("std::fs \"retry NOT null", "('std fs' AND 'retri' AND 'not' AND 'null')");
        check("-> ***", "");
        check("since:never", "'sinc never'");
    }

    #[test]
    fn a_complete_phrase_switches_operators_on() {
        check("\"base image\" AND (docker OR podman) NOT arm", "(('base imag' AND ('docker' OR 'podman')) NOT 'arm')");
        check("\"a\" OR", "'a'");
    }

    #[test]
    fn prefixes_need_three_letters() {
        check("dep* de*", "('dep'* AND 'de')");
    }

    #[test]
    fn an_identifier_is_also_sought_in_parts() {
        check("readDir", "('readdir' OR 'read dir')");
    }

    #[test]
    fn unspaced_words_may_lie_inside_longer_runs() {
        check("订单服务 缓", "('订单 单服 服务' AND '缓'*)");
        check("db缓", "'db 缓'*");
    }

    #[test]
    fn filters_leave_the_text() {
        let agent = Agent::ALL[0];
        let query = parse(&format!("project:\"web shop\" agent:{agent} tag:#a is:bookmarked in:prompt cart"));
        assert_eq!(query.full_expression().unwrap(), "prompt: (\"cart\")");
        let project = Some("web shop".to_owned());
        let filter =
            Filter { project, agent: Some(agent), tags: vec!["a".into()], bookmarked: true, ..Filter::default() };
        assert_eq!(query.filter, filter);
    }
}
