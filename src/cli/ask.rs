//! Questions at a terminal. Ctrl-C at any of them, or Esc at a menu, ends the command with nothing changed.

use std::cell::Cell;
use std::time::{Duration, Instant};

use console::{Key, Style, Term, style};
use dialoguer::Input;
use rethread::model::phrase::Phrase;
use rethread::phrase;

use super::terminal::{Terminal, fitted};

/// A key answers at once, but many people press Enter after it. That Enter must not answer the
/// next question.
const STRAY_ENTER_WITHIN: Duration = Duration::from_millis(800);
pub const INTERRUPTED: i32 = 130;

thread_local! {
    static ANSWERED_BY_KEY: Cell<Option<Instant>> = const { Cell::new(None) };
}

impl Terminal {
    /// The index of the option that the user picks, by its number or with the arrow keys.
    pub fn choose(&self, question: Phrase, options: &[String]) -> usize {
        self.line(style(self.paragraph(question)).bold());
        let mut current = 0;
        loop {
            let hint = phrase!(
                "A number, or ↑ ↓ and Enter. Esc leaves.",
                "Um número, ou ↑ ↓ e Enter. Esc sai."
            );
            match next_key(self.draw(options, current, hint)) {
                Key::Enter => return self.settle_on(options, current),
                Key::Char(key) if let Some(index) = numbered(key, options) => {
                    ANSWERED_BY_KEY.set(Some(Instant::now()));
                    return self.settle_on(options, index);
                }
                key => current = moved(current, &key, options.len()),
            }
        }
    }

    /// No, unless the user gave `--yes` or types yes in the language of the question.
    pub fn confirm(&self, question: Phrase) -> bool {
        if self.yes || !self.is_interactive() {
            return self.yes;
        }
        self.line(style(self.paragraph(question)).bold());
        let (choices, yes) =
            (self.words(phrase!("[y/N]", "[s/N]")), self.words(phrase!("y yes", "s sim")));
        loop {
            let input =
                Input::<String>::new().with_prompt(&choices).allow_empty(true).report(false);
            let Ok(answer) = input.interact_on(&Term::stdout()) else {
                std::process::exit(INTERRUPTED)
            };
            if !(is_stray_enter() && answer.is_empty()) {
                let agrees = yes.split(' ').any(|word| word.eq_ignore_ascii_case(answer.trim()));
                self.say(if agrees {
                    phrase!("> yes", "> sim")
                } else {
                    phrase!("> no", "> não")
                });
                return agrees;
            }
        }
    }

    /// Draws the options, and returns how many lines they took.
    fn draw(&self, options: &[String], current: usize, hint: Phrase) -> usize {
        let mut lines = Vec::new();
        for (index, option) in options.iter().enumerate() {
            let (pointer, style) = match index == current {
                true => ('>', Style::new().cyan().bold()),
                false => (' ', Style::new()),
            };
            let option = fitted(option, (self.width() - 7).max(40));
            let row = self.wrapped(&format!("{pointer} [{}] {option}", index + 1), "      ");
            lines.extend(row.lines().map(|line| style.apply_to(line).to_string()));
        }
        lines.extend(self.paragraph(hint).lines().map(|line| style(line).dim().to_string()));
        self.line(lines.join("\n"));
        lines.len()
    }

    fn settle_on(&self, options: &[String], index: usize) -> usize {
        self.line(format!("> [{}] {}\n", index + 1, fitted(&options[index], self.width() - 7)));
        index
    }
}

/// Waits for a key, then wipes the last `lines` so that they can be drawn anew.
fn next_key(lines: usize) -> Key {
    let screen = Term::stdout();
    loop {
        let key = screen.read_key_raw();
        let is_stray = is_stray_enter();
        match key {
            Ok(Key::Enter) if is_stray => {}
            Ok(Key::CtrlC | Key::Escape | Key::Char('q' | '\u{4}')) | Err(_) => {
                std::process::exit(INTERRUPTED)
            }
            Ok(key) => {
                screen.clear_last_lines(lines).ok();
                return key;
            }
        }
    }
}

/// Whether an Enter that came just now belongs to the key that answered the last question.
fn is_stray_enter() -> bool {
    ANSWERED_BY_KEY.take().is_some_and(|at| at.elapsed() < STRAY_ENTER_WITHIN)
}

fn numbered(key: char, options: &[String]) -> Option<usize> {
    (key.to_digit(10)? as usize).checked_sub(1).filter(|index| *index < options.len())
}

fn moved(current: usize, key: &Key, count: usize) -> usize {
    match key {
        Key::ArrowDown | Key::Tab | Key::Char('j') => (current + 1) % count,
        Key::ArrowUp | Key::BackTab | Key::Char('k') => (current + count - 1) % count,
        _ => current,
    }
}
