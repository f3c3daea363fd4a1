//! PowerShell's commands for files, each as the POSIX program that does the same.

use crate::shell::script::{Body, Redirect, Stage};
use crate::shell::words::{Word, after_first, first, listed};

/// The parameters that we read and that take a value. PowerShell accepts any start of a name.
const VALUED: &str = "path literalpath filepath destination value inputobject itemtype type name
    newname outfile";
/// The parameters that take no value.
const SWITCHES: &str = "force recurse raw append nonewline noclobber passthru whatif confirm
    verbose wait asbytestream container notypeinformation usebasicparsing";
/// On Windows these are aliases of cmdlets, and elsewhere the POSIX programs.
const POSIX_NAMES: &str = "rm rmdir cp mv cat tee";
/// The commands that `cmd` has too, where a switch is a slash and a letter.
const CMD_NAMES: &str = "del erase rd rmdir copy move";
/// The verbs of cmdlets that change no file, and aliases of such cmdlets.
const LOOKING_VERBS: &str = "get test select where foreach sort measure format group compare
    convertto convertfrom resolve split join import";
const LOOKS: &str = "out-null start-sleep gci gi gl sls where foreach measure ft fl % ?";
/// Keywords do nothing themselves, and the scripts in their brackets are read as substitutions.
const KEYWORDS: &str = "if elseif else for foreach while do switch try catch finally function";
/// The program that stands for a statement which is only a value.
const VALUE: &str = ":";

/// Gives `stage` the body that stands for a command with `arguments`. `is_called` says that `&`
/// came before it, which makes even a string a program.
pub fn translate(stage: &mut Stage, arguments: &[Vec<Word>], is_piped: bool, is_called: bool) {
    let Some((head, rest)) = arguments.split_first() else { return };
    let Some(program) = head.first() else { return };
    let (name, all) = (program.text.to_lowercase(), arguments.concat());
    if program.raw.starts_with('$') && rest.first().is_some_and(|it| first(it) == "=") {
        // An assignment prints nothing, so its right side is treated as a substitution.
        let value = arguments.rsplit(|it| first(it) == "=").next().unwrap_or_default();
        let mut assigned = Stage::default();
        translate(&mut assigned, value, false, false);
        assigned.substitutions = std::mem::take(&mut stage.substitutions);
        return stage.substitutions.push(vec![assigned]);
    }
    let is_value = program.raw.starts_with(['\'', '"', '$', '@', '(', '{']);
    let words = if let Some(method) = name.split_once("io.file]::").map(|it| it.1) {
        file_method(method, after_first(head))
    } else if is_value && !is_called || listed(KEYWORDS, &name) && !is_piped {
        Some(command(VALUE, &all))
    } else if listed(POSIX_NAMES, &name) && all.iter().any(is_posix_option) {
        None
    } else {
        let parameters = Parameters::new(rest, listed(CMD_NAMES, &name));
        parameters.equivalent(&name, is_piped, &mut stage.redirects)
    };
    stage.body = Body::Simple(words.unwrap_or_else(|| all.iter().map(with_slashes).collect()));
}

/// As `-rf` or `--force`, which begin the name of no parameter that we read.
fn is_posix_option(word: &Word) -> bool {
    let Some(typed) = word.raw.strip_prefix('-') else { return false };
    let is_short = typed.len() <= 3 && typed != "ea" && !typed.contains(char::is_uppercase);
    typed.starts_with('-') || typed == "f" || is_short && parameter(typed).is_none()
}

fn parameter(typed: &str) -> Option<&'static str> {
    let mut names = VALUED.split_whitespace().chain(SWITCHES.split_whitespace());
    names.find(|name| name.starts_with(typed))
}

/// An unquoted word with a backslash is a path. With slashes, a check reads the same whichever
/// shell ran it, and a POSIX shell can run it again.
fn with_slashes(word: &Word) -> Word {
    match word.known && word.raw == word.text {
        true => Word::plain(&word.text.replace('\\', "/")),
        false => word.clone(),
    }
}

/// The strings and variables that `script` lists, if it does nothing else.
pub fn values(script: &[Stage]) -> Vec<Word> {
    match script {
        [Stage { body: Body::Simple(words), .. }] if first(words) == VALUE => {
            let is_operator = |word: &Word| word.raw.starts_with(['+', '-']);
            let computed = words.iter().any(is_operator);
            if computed { Vec::new() } else { after_first(words).to_vec() }
        }
        _ => Vec::new(),
    }
}

/// PowerShell takes either slash on every system. The result never looks like an option.
pub fn path(word: &Word) -> Word {
    let lead = if word.text.starts_with('-') { "./" } else { "" };
    Word { text: format!("{lead}{}", word.text.replace('\\', "/")), ..word.clone() }
}

fn command(line: &str, operands: &[Word]) -> Vec<Word> {
    line.split(' ').map(Word::plain).chain(operands.iter().cloned()).collect()
}

/// As `[IO.File]::WriteAllText('a', 'b')`.
fn file_method(method: &str, arguments: &[Word]) -> Option<Vec<Word>> {
    let program = match method {
        "readalltext" | "readalllines" => "cat",
        "writealltext" | "writealllines" | "writeallbytes" => "truncate",
        "appendalltext" | "appendalllines" => "touch",
        "delete" => "rm",
        _ => return None,
    };
    Some(command(program, &[path(arguments.first()?)]))
}

#[derive(Default)]
struct Parameters {
    named: Vec<(&'static str, Vec<Word>)>,
    /// In reverse order, so that `pop` gives the next one.
    positional: Vec<Vec<Word>>,
}

impl Parameters {
    fn new(arguments: &[Vec<Word>], has_cmd_switches: bool) -> Self {
        let (mut parameters, mut arguments) = (Self::default(), arguments.iter());
        while let Some(argument) = arguments.next() {
            let switch = first(argument).to_lowercase().replace("//", "/");
            if has_cmd_switches && listed("/s /q /f /y /b", &switch) {
                parameters
                    .named
                    .push((if switch == "/s" { "recurse" } else { "force" }, Vec::new()));
                continue;
            }
            let Some(word) = argument.first().filter(|word| word.raw.starts_with('-')) else {
                parameters.positional.push(argument.clone());
                continue;
            };
            let typed = word.text.trim_start_matches('-');
            let (typed, attached) = typed.split_once(':').unwrap_or((typed, ""));
            let name = parameter(&typed.to_lowercase()).unwrap_or_default();
            let value = match attached {
                "$false" => continue,
                "" if listed(SWITCHES, name) => Vec::new(),
                "" => arguments.next().cloned().unwrap_or_default(),
                value => vec![word.part(value)],
            };
            parameters.named.push((name, value));
        }
        parameters.positional.reverse();
        parameters
    }

    fn get(&self, names: &str) -> Option<&Vec<Word>> {
        self.named.iter().find(|(name, _)| listed(names, name)).map(|(_, value)| value)
    }

    fn has(&self, names: &str) -> bool {
        self.get(names).is_some()
    }

    /// The paths given by one of `names`, or else in the next place. Any others come through the
    /// pipe.
    fn paths(&mut self, names: &str) -> Vec<Word> {
        let given = self.get(names).cloned().or_else(|| self.positional.pop());
        given.map_or_else(|| vec![Word::default()], |words| words.iter().map(path).collect())
    }

    /// None for a program that is no cmdlet which we know.
    fn equivalent(
        mut self,
        name: &str,
        is_piped: bool,
        redirects: &mut Vec<Redirect>,
    ) -> Option<Vec<Word>> {
        let mut files = self.paths("path literalpath filepath");
        // The POSIX programs take any number of files, and the last is where a copy goes.
        if listed(POSIX_NAMES, name) || listed("del erase", name) {
            let kept = usize::from(listed("cp mv", name) && !self.has("destination"));
            let more = self.positional.drain(kept.min(self.positional.len())..).rev().flatten();
            files.extend(more.map(|word| path(&word)));
        }
        let (forces, recurses) = (self.has("force"), self.has("recurse"));
        let append = listed("add-content ac", name) || self.has("append noclobber");
        let program = match name {
            _ if self.has("whatif") && name.contains('-') => "test",
            "cat" if is_piped => return None,
            "get-content" | "gc" | "type" | "cat" => "cat",
            "select-object" | "select" | "out-string" | "out-host" => {
                return Some(command("cat", &[]));
            }
            "write-output" | "write-host" | "write" => "echo",
            "set-location" | "sl" | "chdir" | "push-location" | "cd" => "cd",
            "pop-location" => "popd",
            "md" => "mkdir",
            "tee-object" | "tee" if append => "tee -a",
            "tee-object" | "tee" => "tee",
            "set-content" | "add-content" | "ac" | "out-file" | "export-csv" => match is_piped {
                true if append => "sponge -a",
                true => "sponge",
                // As a redirection, it is an edit where the value is made from the file itself.
                false => {
                    let output = |file| Redirect::Output { file, stdout: true, append };
                    redirects.extend(files.drain(..).map(output));
                    "echo"
                }
            },
            "clear-content" | "clc" => "truncate",
            "remove-item" | "ri" | "del" | "erase" | "rd" | "rm" | "rmdir" if recurses => "rm -r",
            "remove-item" | "ri" | "del" | "erase" | "rd" | "rm" | "rmdir" => "rm",
            "new-item" | "ni" => {
                if let Some(name) = self.get("name").and_then(|it| it.first()) {
                    let folder = files.first().filter(|it| !it.raw.is_empty());
                    files = vec![within(folder.unwrap_or(&Word::plain(".")), name)];
                }
                let kind = self.get("itemtype type").map(|it| first(it).to_lowercase());
                match kind {
                    Some(kind) if kind.starts_with('d') => "mkdir",
                    _ if forces => "truncate",
                    _ => "touch",
                }
            }
            "copy-item" | "cpi" | "copy" | "cp" => {
                files.extend(self.paths("destination"));
                if recurses { "cp -r" } else { "cp" }
            }
            "move-item" | "mi" | "move" | "mv" => {
                files.extend(self.paths("destination"));
                if forces || listed("mv move", name) { "mv" } else { "mv -n" }
            }
            "rename-item" | "rni" | "ren" => {
                let name = within(&Word::plain(".."), self.paths("newname").first()?);
                files.push(within(files.first()?, &name));
                "mv -n"
            }
            "invoke-webrequest" | "iwr" | "invoke-restmethod" | "irm" => {
                files = self.get("outfile")?.iter().map(path).collect();
                "curl -o"
            }
            _ if listed(LOOKS, name) => "test",
            _ => name
                .split_once('-')
                .filter(|(verb, _)| listed(LOOKING_VERBS, verb))
                .map(|_| "test")?,
        };
        Some(command(program, &files))
    }
}

fn within(folder: &Word, name: &Word) -> Word {
    let known = folder.known && name.known;
    Word { known, ..Word::plain(&format!("{}/{}", folder.text, name.text)) }
}
