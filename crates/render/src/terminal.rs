//! Terminal output: its colours become classes, and every other escape code is dropped.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

use crate::{
    Renderer,
    html::{Layer, extend_layer},
};

/// A bright colour has the class of its plain one.
const COLOURS: [&str; 8] = ["t-0", "t-1", "t-2", "t-3", "t-4", "t-5", "t-6", "t-7"];
const NAMED_COLOURS: u16 = 16;

/// The letter that ends a code which sets the style. The numbers below come before it.
const SET_STYLE: u8 = b'm';
const RESET: u16 = 0;
const BOLD: u16 = 1;
const NOT_BOLD: u16 = 22;
const BLACK: u16 = 30;
const WHITE: u16 = 37;
const EXACT_COLOUR: u16 = 38;
const DEFAULT_COLOUR: u16 = 39;
const EXACT_BACKGROUND: u16 = 48;
const BRIGHT_BLACK: u16 = 90;
const BRIGHT_WHITE: u16 = 97;
/// Says that an exact colour is given by its number in the palette.
const FROM_PALETTE: u16 = 5;

impl Renderer<'_> {
    pub fn terminal(&self, output: &str) -> String {
        let screen = Screen::showing(output);
        let mut html = String::new();
        self.paint(screen.text.trim_end(), &[&screen.colours, &screen.bolds], &mut html);
        html
    }
}

pub fn without_escapes(output: &str) -> String {
    Screen::showing(output).text
}

/// What has been printed so far, and the style of what comes next.
#[derive(Default)]
struct Screen {
    text: String,
    colour: Option<&'static str>,
    is_bold: bool,
    colours: Layer,
    bolds: Layer,
}

impl Screen {
    fn showing(output: &str) -> Self {
        let mut screen = Self::default();
        for line in output.split_inclusive('\n') {
            // A code that is never closed costs its line, not all that follows.
            let mut parser = Parser::<DefaultCharAccumulator>::new();
            for byte in line.bytes() {
                parser.advance(&mut screen, byte);
            }
        }
        screen
    }
}

impl Perform for Screen {
    fn print(&mut self, character: char) {
        let start = self.text.len();
        self.text.push(character);
        let end = self.text.len();
        if let Some(colour) = self.colour {
            extend_layer(&mut self.colours, start..end, colour);
        }
        if self.is_bold {
            extend_layer(&mut self.bolds, start..end, "t-bold");
        }
    }

    fn execute(&mut self, byte: u8) {
        if matches!(byte, b'\n' | b'\t') {
            self.print(char::from(byte));
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, _: &[u8], _: bool, action: u8) {
        if action != SET_STYLE {
            return;
        }
        let mut codes = parameters.iter().filter_map(|parameter| parameter.first().copied());
        while let Some(code) = codes.next() {
            match code {
                RESET => {
                    self.colour = None;
                    self.is_bold = false;
                }
                BOLD => self.is_bold = true,
                NOT_BOLD => self.is_bold = false,
                BLACK..=WHITE => self.colour = named_colour(code - BLACK),
                BRIGHT_BLACK..=BRIGHT_WHITE => self.colour = named_colour(code - BRIGHT_BLACK),
                DEFAULT_COLOUR => self.colour = None,
                EXACT_COLOUR => self.colour = take_exact_colour(&mut codes),
                // Backgrounds are not shown, but their numbers must not be read as codes.
                EXACT_BACKGROUND => {
                    take_exact_colour(&mut codes);
                }
                _ => {}
            }
        }
    }
}

/// Exact colours may not be readable in this theme, so only the sixteen named ones are kept.
fn take_exact_colour(codes: &mut impl Iterator<Item = u16>) -> Option<&'static str> {
    if codes.next() == Some(FROM_PALETTE) {
        return named_colour(codes.next()?);
    }
    // Skips its red, green and blue.
    codes.nth(2);
    None
}

fn named_colour(number: u16) -> Option<&'static str> {
    if number >= NAMED_COLOURS {
        return None;
    }
    Some(COLOURS[usize::from(number) % COLOURS.len()])
}

#[cfg(test)]
mod tests {
    #[test]
    fn colours_become_classes_and_other_codes_vanish() {
        let output = "\x1b[1;31mfail\x1b[0m <b>\x1b[2J\x1b]8;;http://x\x07 \x1b[38;2;1;31;1mok\r\n\x1b]open\n한";
        assert_eq!(crate::for_tests().terminal(output), "<span class=\"t-1 t-bold\">fail</span> &lt;b&gt; ok\n한");
    }
}
