//! All that the command line prints goes through here.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use console::{Term, style};
use jiff::tz::TimeZone;
use rethread::hosts::HOSTS;
use rethread::model::error::Error;
use rethread::model::phrase::{Language, Phrase};
use rethread::model::text::{is_unprintable, one_line};
use rethread::model::time::Time;
use rethread::phrase;
use rethread::resume::output::Failure;
use rethread::system::env::Env;
use rethread::system::executable;

use super::args::Common;

pub struct Terminal {
    pub json: bool,
    pub yes: bool,
    language: Language,
    /// Some hosts give their shell tool a terminal, and nobody sits at it.
    is_run_by_agent: bool,
}

impl Terminal {
    pub fn new(common: &Common, env: &Env) -> Self {
        let is_run_by_agent = HOSTS.iter().any(|host| host.caller(env).is_some());
        Self { json: common.json, yes: common.yes, language: env.language(), is_run_by_agent }
    }

    /// Whether there is a person to ask.
    pub fn is_interactive(&self) -> bool {
        !self.json
            && !self.is_run_by_agent
            && io::stdin().is_terminal()
            && io::stdout().is_terminal()
    }

    pub fn width(&self) -> usize {
        Term::stdout()
            .size_checked()
            .map_or(100, |(_, columns)| usize::from(columns).clamp(20, 120))
    }

    /// `text` broken between words to fit the window, with `indent` before each line that it adds.
    /// A pipe gets whole lines.
    pub fn wrapped(&self, text: &str, indent: &str) -> String {
        if !io::stdout().is_terminal() {
            return text.to_owned();
        }
        let options = textwrap::Options::new(self.width() - 1)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .subsequent_indent(indent);
        text.split('\n').map(|line| textwrap::fill(line, &options)).collect::<Vec<_>>().join("\n")
    }

    /// `phrase` in the user's language, fitted to the window.
    pub fn paragraph(&self, phrase: Phrase) -> String {
        self.wrapped(&self.words(phrase), "")
    }

    /// `phrase` in the user's language, safe to print.
    pub fn words(&self, phrase: Phrase) -> String {
        printable(phrase.say(self.language))
    }

    /// Prints a line that is already safe, and may be styled. If the pipe is closed, the process
    /// exits quietly.
    pub fn line(&self, line: impl Display) {
        if writeln!(io::stdout(), "{line}")
            .is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            std::process::exit(0);
        }
    }

    pub fn say(&self, phrase: Phrase) {
        self.line(self.paragraph(phrase));
    }

    /// Prints recorded text of any number of lines.
    pub fn text(&self, text: &str) {
        self.line(printable(text.trim_end_matches('\n')));
    }

    /// Prints `value` as JSON if that was asked for, and otherwise has `show` present it.
    pub fn report(&self, value: &impl serde::Serialize, show: impl FnOnce()) {
        match self.json.then(|| serde_json::to_string_pretty(value)) {
            Some(json) => self.line(escape_unprintable(&json.unwrap_or_default())),
            None => show(),
        }
    }

    /// Prints to standard error, since a script may be reading standard output.
    pub fn remark(&self, phrase: Phrase) {
        writeln!(io::stderr(), "{}", self.paragraph(phrase)).ok();
    }

    pub fn fail(&self, error: &Error) {
        let label = style(self.words(phrase!("error:", "erro:"))).for_stderr().red().bold();
        let message = format!("{label} {}", self.words((*error.message).clone()));
        writeln!(io::stderr(), "{}", self.wrapped(&message, "  ")).ok();
        if let Some(hint) = &error.hint {
            // An agent runs the command in a hint as it stands, so it must work off `PATH` too.
            let command = format!("`{} ", executable::command(&Env::current()));
            let hint = self.words((**hint).clone()).replace("`rethread ", &command);
            self.remark(phrase!("{hint}", "{hint}"));
        }
        self.report(&Failure::from(error), || {});
    }
}

/// The start of `text` on one line of at most `columns`.
pub fn fitted(text: &str, columns: usize) -> String {
    console::truncate_str(&one_line(text, columns), columns, "…").into_owned()
}

/// `text` without anything that could move the cursor or restyle the screen.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace(|c| is_unprintable(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// Escapes the unprintable characters that JSON leaves as they are: those beyond ASCII's controls.
pub fn escape_unprintable(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            c if c >= '\u{7f}' && is_unprintable(c) => {
                escaped.push_str(&format!("\\u{:04x}", u32::from(c)))
            }
            c => escaped.push(c),
        }
    }
    escaped
}

/// `time` in the user's time zone, in a `strftime` format.
pub fn local_time(time: Time, format: &str) -> String {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);
    time.timestamp().to_zoned_datetime(ZONE.clone()).strftime(format).to_string()
}
