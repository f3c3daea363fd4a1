//! Reads PowerShell as the stages of a POSIX script that does the same to files.

mod cmdlets;

use super::script::{Redirect, Script, Separator, Stage};
use super::words::{Word, listed};

const MAX_DEPTH: usize = 16;
const MAX_WORDS: usize = 4096;
/// What ends a word, besides a blank.
const SEPARATORS: &str = ";|&,>(){}";

/// The script, and whether it is the whole of `text`.
pub fn parse(text: &str) -> (Script, bool) {
    let mut parser = PowerShellParser { rest: text, words: 0, is_whole: true };
    let script = parser.script(0);
    (script, parser.is_whole)
}

/// The line in `powershell -Command LINE` or `cmd /c LINE`. Where `cmd`'s commands touch files,
/// they read as PowerShell's aliases of the same names.
pub fn inline_script(words: &[Word]) -> Option<Word> {
    let (shell, arguments) = words.split_first()?;
    let flags = match shell.program() {
        "powershell" | "pwsh" => "-c -command",
        // Git Bash needs the slash doubled.
        "cmd" => "/c //c",
        _ => return None,
    };
    let flag = arguments.iter().position(|it| listed(flags, &it.text.to_lowercase()))?;
    let line = &arguments[flag + 1..];
    let spell = |word: &Word| match line.len() > 1 && word.text.contains(' ') {
        true => format!("'{}'", word.text.replace('\'', "''")),
        false => word.text.clone(),
    };
    let text = Vec::from_iter(line.iter().map(spell)).join(" ");
    let has_variable = shell.program() == "cmd" && text.contains('%');
    Some(Word { known: !has_variable && line.iter().all(|it| it.known), ..Word::plain(&text) })
}

/// A command's arguments. One that is a list, as `a, b`, has several words.
type Arguments = Vec<Vec<Word>>;

struct PowerShellParser<'a> {
    rest: &'a str,
    words: usize,
    is_whole: bool,
}

impl PowerShellParser<'_> {
    fn take(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).inspect(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        letters.next().inspect(|_| self.rest = letters.as_str())
    }

    fn skip_past(&mut self, end: &str) {
        self.is_whole &= self.rest.contains(end);
        self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
    }

    /// Reads up to the bracket that closes the script.
    fn script(&mut self, depth: usize) -> Script {
        let mut script = Script::new();
        while !self.rest.is_empty() {
            if self.take(")") || self.take("}") {
                if depth > 0 {
                    return script;
                }
                self.is_whole = false;
            }
            let is_piped = script.last().is_some_and(|last| last.separator == Separator::Pipe);
            script.extend(self.stage(is_piped, depth));
        }
        self.is_whole &= depth == 0;
        script
    }

    fn stage(&mut self, is_piped: bool, depth: usize) -> Option<Stage> {
        let (mut stage, mut arguments) = (Stage::default(), Arguments::new());
        let (mut is_listed, mut is_called) = (false, false);
        stage.separator = loop {
            self.words += 1;
            if self.words > MAX_WORDS || depth > MAX_DEPTH {
                (self.rest, self.is_whole) = ("", false);
            }
            self.rest = self.rest.trim_start_matches(|it: char| it.is_whitespace() && it != '\n');
            if self.take("`\n") || self.take("`\r\n") || is_listed && self.take("\n") {
            } else if self.take("<#") {
                self.skip_past("#>");
            } else if self.rest.starts_with('#') {
                self.rest = self.rest.trim_start_matches(|it| it != '\n');
            } else if self.rest.is_empty() || self.rest.starts_with([')', '}']) {
                break Separator::Then;
            } else if let Some(separator) = self.separator(arguments.is_empty()) {
                break separator;
            } else if self.take("&") {
                is_called = true;
            } else if self.take(",") {
                is_listed = true;
            } else if !self.redirect(&mut stage, depth) {
                let words = self.words(&mut stage, depth);
                match arguments.last_mut().filter(|_| std::mem::take(&mut is_listed)) {
                    Some(list) => list.extend(words),
                    None => arguments.push(words),
                }
            }
        };
        if arguments.is_empty() && stage.redirects.is_empty() {
            return None;
        }
        cmdlets::translate(&mut stage, &arguments, is_piped, is_called);
        Some(stage)
    }

    /// At the start of a command, `&` calls what follows.
    fn separator(&mut self, is_at_start: bool) -> Option<Separator> {
        let separators = [
            ("&&", Separator::And),
            ("||", Separator::Or),
            ("|", Separator::Pipe),
            (";", Separator::Then),
            ("\n", Separator::Then),
            ("&", Separator::Background),
        ];
        let mut separators =
            separators.into_iter().filter(|(sign, _)| *sign != "&" || !is_at_start);
        separators.find(|(sign, _)| self.take(sign)).map(|(_, separator)| separator)
    }

    fn redirect(&mut self, stage: &mut Stage, depth: usize) -> bool {
        let stream = self.rest.strip_prefix(|it| "*123456".contains(it)).unwrap_or(self.rest);
        let Some(rest) = stream.strip_prefix('>') else { return false };
        let stdout = self.rest.starts_with(['>', '*', '1']);
        self.rest = rest;
        let append = self.take(">");
        if !self.take("&1") {
            self.rest = self.rest.trim_start();
            let mut file = cmdlets::path(&self.words(stage, depth).pop().unwrap_or_default());
            if file.raw.eq_ignore_ascii_case("$null") {
                file = Word::plain("/dev/null");
            }
            stage.redirects.push(Redirect::Output { file, stdout, append });
        }
        true
    }

    /// One word. If it ends in brackets, the values that are written out in them follow it.
    fn words(&mut self, stage: &mut Stage, depth: usize) -> Vec<Word> {
        let (start, mut word) = (self.rest, Word::plain(""));
        word.known = !start.starts_with(['~', '@']);
        while let Some(letter) = self.rest.chars().next() {
            if letter.is_whitespace() || SEPARATORS.contains(letter) {
                break;
            } else if self.take("@'") {
                self.skip_past("\n'@");
            } else if self.take("@\"") {
                self.skip_past("\n\"@");
            } else if self.take("${") {
                word.known = false;
                self.skip_past("}");
            } else if matches!(letter, '\'' | '"') {
                self.quoted(letter, &mut word, stage, depth);
            } else {
                word.known &= !"$*?".contains(letter);
                self.take("`");
                word.text.extend(self.next());
            }
        }
        let mut values = Vec::new();
        if self.take("(") || self.take("{") {
            let script = self.script(depth + 1);
            values = cmdlets::values(&script);
            stage.substitutions.push(script);
            word.known = false;
        }
        word.raw = start[..start.len() - self.rest.len()].to_owned();
        match word.text.as_str() {
            "" | "@" if !values.is_empty() && !word.raw.starts_with('{') => values,
            _ => [word].into_iter().chain(values).collect(),
        }
    }

    fn quoted(&mut self, quote: char, word: &mut Word, stage: &mut Stage, depth: usize) {
        self.next();
        while let Some(letter) = self.next() {
            match letter {
                _ if letter == quote && !self.rest.starts_with(quote) => return,
                _ if letter == quote => word.text.extend(self.next()),
                '`' if quote == '"' => word.text.extend(self.next()),
                '$' if quote == '"' => {
                    word.known = false;
                    if depth < MAX_DEPTH && self.take("(") {
                        stage.substitutions.push(self.script(depth + 1));
                    }
                }
                _ => word.text.push(letter),
            }
        }
        self.is_whole = false;
    }
}
