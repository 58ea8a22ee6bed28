//! The screen of `recall pick`. It is drawn on stderr, so that stdout can be captured.

mod clipboard;
mod view;

use std::{io, time::Duration};

use anyhow::Result;
use ratatui::{
    Terminal,
    backend::CrosstermBackend,
    crossterm::{
        event::{
            self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers,
        },
        execute,
        terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode},
    },
};
use recall_history::Results;
use recall_model::{Filter, Hit, TurnId, text::one_line};
use recall_service::{SearchRequest, Visit};
use recall_store::{Page, search::MAX_QUERY_CHARS};

/// How many hits are read at a time.
const HITS_AT_ONCE: usize = 30;
const PAGE_STEP: isize = 10;

pub struct Picked {
    pub turn: TurnId,
    pub wish: Wish,
}

#[derive(Clone, Copy)]
pub enum Wish {
    Show,
    Resume,
    Open,
}

/// What a key asks for, beyond a change to the picker itself.
enum Request {
    Quit,
    Pick(Wish),
    Copy,
}

#[derive(Default)]
struct Picker {
    query: String,
    /// The query that `results` are for.
    searched: Option<String>,
    results: Results,
    selected: usize,
    /// The selected turn, with what was answered.
    preview: Option<(TurnId, String)>,
    /// Shown in place of the keys, until the next one.
    message: String,
}

/// Puts the terminal back as it was, however the picker ends.
struct RawScreen;

impl RawScreen {
    fn enter() -> io::Result<Self> {
        enable_raw_mode()?;
        let screen = Self;
        execute!(io::stderr(), EnterAlternateScreen, EnableBracketedPaste)?;
        Ok(screen)
    }
}

impl Drop for RawScreen {
    fn drop(&mut self) {
        let _ = execute!(io::stderr(), DisableBracketedPaste, LeaveAlternateScreen);
        let _ = disable_raw_mode();
    }
}

/// `None` if the person leaves without picking.
pub async fn run(visit: &Visit, filter: Filter, query: String) -> Result<Option<Picked>> {
    let _screen = RawScreen::enter()?;
    let mut terminal = Terminal::new(CrosstermBackend::new(io::BufWriter::new(io::stderr())))?;
    let mut picker = Picker { query, ..Picker::default() };
    loop {
        // Keys that have piled up are taken first, so that fast typing is searched once.
        if !event::poll(Duration::ZERO)? {
            picker.refresh(visit, &filter).await?;
            terminal.draw(|frame| view::draw(frame, &picker))?;
        }
        let Some(request) = picker.follow(event::read()?) else { continue };
        if matches!(request, Request::Quit) {
            return Ok(None);
        }

        picker.refresh(visit, &filter).await?;
        let Some(turn) = picker.hit().map(|hit| hit.turn.id.clone()) else { continue };
        if let Request::Pick(wish) = request {
            return Ok(Some(Picked { turn, wish }));
        }
        clipboard::copy(turn.as_str())?;
        picker.message = format!("Copied {turn}");
    }
}

impl Picker {
    fn hit(&self) -> Option<&Hit> {
        self.results.hits.get(self.selected)
    }

    fn follow(&mut self, event: Event) -> Option<Request> {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => return self.press(key),
            Event::Paste(text) => self.edit(|query| query.push_str(&one_line(&text, MAX_QUERY_CHARS / 2))),
            _ => {}
        }
        None
    }

    fn press(&mut self, key: KeyEvent) -> Option<Request> {
        self.message.clear();
        let with_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match (key.code, with_control) {
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'd'), true) => return Some(Request::Quit),
            (KeyCode::Enter, _) => return Some(Request::Pick(Wish::Show)),
            (KeyCode::Char('r'), true) => return Some(Request::Pick(Wish::Resume)),
            (KeyCode::Char('o'), true) => return Some(Request::Pick(Wish::Open)),
            (KeyCode::Char('y'), true) => return Some(Request::Copy),
            (KeyCode::Down, _) | (KeyCode::Char('n'), true) => self.step(1),
            (KeyCode::Up, _) | (KeyCode::Char('p'), true) => self.step(-1),
            (KeyCode::PageDown, _) => self.step(PAGE_STEP),
            (KeyCode::PageUp, _) => self.step(-PAGE_STEP),
            (KeyCode::Char('u'), true) => self.edit(String::clear),
            (KeyCode::Char('w'), true) => {
                self.edit(|query| query.truncate(query.trim_end().rfind(' ').map_or(0, |at| at + 1)))
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => self.edit(|query| _ = query.pop()),
            (KeyCode::Char(character), false) => self.edit(|query| query.push(character)),
            _ => {}
        }
        None
    }

    fn edit(&mut self, change: impl FnOnce(&mut String)) {
        change(&mut self.query);
        self.selected = 0;
    }

    /// The next refresh reads as far as that, or moves back to the last hit.
    fn step(&mut self, by: isize) {
        self.selected = self.selected.saturating_add_signed(by);
    }

    async fn refresh(&mut self, visit: &Visit, filter: &Filter) -> Result<()> {
        let is_new_query = self.searched.as_ref() != Some(&self.query);
        let has_more = self.results.has_more || self.results.total > self.results.hits.len();
        if is_new_query || (has_more && self.selected + 1 >= self.results.hits.len()) {
            let search =
                SearchRequest { is_typing: true, ..SearchRequest::default() }.search(&self.query, filter.clone());
            self.results = match visit.search(&search, Page::new(0, self.selected + HITS_AT_ONCE)).await {
                Ok(results) => results,
                Err(error) if error.is_corruption() => return Err(error.into()),
                Err(error) => {
                    self.message = error.to_string();
                    Results::default()
                }
            };
            self.searched = Some(self.query.clone());
        }
        self.selected = self.selected.min(self.results.hits.len().saturating_sub(1));

        let selected = self.hit().map(|hit| hit.turn.id.clone());
        if let Some(id) = selected.filter(|id| self.preview.as_ref().is_none_or(|(shown, _)| shown != id)) {
            let prose = visit.response(&id).await?.prose();
            self.preview = Some((id, prose));
        }
        Ok(())
    }
}
