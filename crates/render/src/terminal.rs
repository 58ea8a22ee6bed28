//! Terminal output: its colours become classes, and every other escape code is dropped.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

use crate::{Renderer, html::Layer};

const COLOURS: [&str; 8] = ["t-0", "t-1", "t-2", "t-3", "t-4", "t-5", "t-6", "t-7"];

#[derive(Default)]
struct Screen {
    text: String,
    colour: Option<&'static str>,
    is_bold: bool,
    colours: Layer,
    bolds: Layer,
}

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

impl Screen {
    fn showing(output: &str) -> Self {
        let mut screen = Self::default();
        for line in output.split_inclusive('\n') {
            // A code that is never closed costs its line, not all that follows.
            let mut parser = Parser::<DefaultCharAccumulator>::new();
            line.bytes().for_each(|byte| parser.advance(&mut screen, byte));
        }
        screen
    }
}

impl Perform for Screen {
    fn print(&mut self, c: char) {
        let start = self.text.len();
        self.text.push(c);
        for (layer, class) in [(&mut self.colours, self.colour), (&mut self.bolds, self.is_bold.then_some("t-bold"))] {
            match (layer.last_mut(), class) {
                (Some((last, last_class)), Some(class)) if last.end == start && *last_class == class => {
                    last.end = self.text.len()
                }
                (_, Some(class)) => layer.push((start..self.text.len(), class)),
                (_, None) => {}
            }
        }
    }

    fn execute(&mut self, byte: u8) {
        if matches!(byte, b'\n' | b'\t') {
            self.print(char::from(byte));
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, _: &[u8], _: bool, action: u8) {
        let mut codes = parameters.iter().filter_map(|parameter| parameter.first().copied()).filter(|_| action == b'm');
        while let Some(code) = codes.next() {
            match code {
                0 => (self.colour, self.is_bold) = (None, false),
                1 | 22 => self.is_bold = code == 1,
                30..=37 | 90..=97 => self.colour = Some(COLOURS[usize::from(code % 10)]),
                39 => self.colour = None,
                // Exact colours may not be readable in this theme, so only the sixteen named ones are kept.
                38 | 48 => {
                    let numbered = if codes.next() == Some(5) { codes.next() } else { codes.nth(2).and(None) };
                    if code == 38 {
                        self.colour =
                            numbered.filter(|number| *number < 16).map(|number| COLOURS[usize::from(number % 8)]);
                    }
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn colours_become_classes_and_other_codes_vanish() {
        let output = "\x1b[1;31mfail\x1b[0m <b>\x1b[2J\x1b]8;;http://x\x07 \x1b[38;2;1;31;1mok\r\n\x1b]open\n한";
        assert_eq!(crate::for_tests().terminal(output), "<span class=\"t-1 t-bold\">fail</span> &lt;b&gt; ok\n한");
    }
}
