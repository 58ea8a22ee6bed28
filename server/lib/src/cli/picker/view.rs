//! Draws the picker: the query, the hits, a preview of the selected one, and the keys.

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Style, Stylize},
    text::{Line, Span},
    widgets::{Block, Borders, List, ListState, Paragraph, Wrap},
};
use recall_model::{
    Hit,
    text::{head, one_line, printable},
};
use unicode_width::UnicodeWidthStr;

use super::Picker;
use crate::cli::{screen::start_within, ui};

const KEYS: &str = "Enter show · ^R resume · ^Y copy id · ^O open in the app · Esc leave";
const PROJECT_WIDTH: usize = 14;
const PROMPT_CHARS: usize = 300;
/// More than any screen shows.
const PROSE_CHARS: usize = 8000;

pub(super) fn draw(frame: &mut Frame<'_>, picker: &Picker) {
    let heights = [Constraint::Length(1), Constraint::Fill(1), Constraint::Fill(1), Constraint::Length(1)];
    let [query, hits, preview, keys] = Layout::vertical(heights).areas(frame.area());
    draw_query(frame, query, picker);

    let list =
        List::new(picker.results.hits.iter().map(row)).highlight_symbol("▌").highlight_style(Style::new().reversed());
    frame.render_stateful_widget(list, hits, &mut ListState::default().with_selected(Some(picker.selected)));

    let lines = picker.hit().map(|hit| preview_lines(hit, picker)).unwrap_or_default();
    frame.render_widget(
        Paragraph::new(lines).wrap(Wrap { trim: false }).block(Block::new().borders(Borders::TOP)),
        preview,
    );

    let footer = if picker.message.is_empty() { KEYS.to_owned() } else { one_line(&picker.message, PROMPT_CHARS) };
    frame.render_widget(footer.dim(), keys);
}

fn draw_query(frame: &mut Frame<'_>, area: Rect, picker: &Picker) {
    let results = &picker.results;
    let mut count = format!(" {}{}", ui::count(results.total, "turn"), if results.has_more { "+" } else { "" });
    for correction in &results.corrections {
        count = format!(" “{}”{count}", printable(&correction.sought));
    }
    let [typed, counted] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(count.width() as u16)]).areas(area);

    // The end of a long query stays in sight.
    let text = format!("> {}", printable(&picker.query));
    let width = text.width() as u16;
    let scrolled = (width + 1).saturating_sub(typed.width);
    frame.render_widget(Paragraph::new(text).scroll((0, scrolled)), typed);
    frame.render_widget(count.dim(), counted);
    frame.set_cursor_position((typed.x + width.saturating_sub(scrolled), typed.y));
}

fn row(hit: &Hit) -> Line<'static> {
    let name = one_line(&hit.turn.project_name, PROMPT_CHARS);
    let name = start_within(&name, PROJECT_WIDTH);
    let facts = format!(
        "{} {name}{} ",
        head(&ui::time(hit.turn.at), "2026-01-01".len()),
        " ".repeat(PROJECT_WIDTH - name.width())
    );
    Line::from(vec![facts.dim(), Span::raw(one_line(hit.turn.caption(), PROMPT_CHARS))])
}

fn preview_lines(hit: &Hit, picker: &Picker) -> Vec<Line<'static>> {
    let turn = &hit.turn;
    let facts = [ui::time(turn.at), turn.agent.to_string(), hit.reason().unwrap_or(&turn.session_title).to_owned()];
    let mut lines = vec![
        Line::from(vec![turn.id.to_string().cyan(), format!("  {}", one_line(&facts.join(" · "), PROMPT_CHARS)).dim()]),
        Line::from(format!("> {}", one_line(turn.caption(), PROMPT_CHARS)).bold()),
    ];
    if !hit.excerpt.marks.is_empty() {
        let pieces = hit.excerpt.pieces().into_iter().map(|piece| {
            let text = printable(piece.text).into_owned();
            if piece.is_marked { text.yellow().bold() } else { Span::raw(text) }
        });
        lines.push(pieces.collect());
    }

    lines.push(Line::default());
    let prose = picker.preview.as_ref().map_or("", |(_, prose)| head(prose, PROSE_CHARS));
    lines.extend(printable(prose).lines().map(|line| Line::raw(line.replace('\t', "    "))));
    lines
}
