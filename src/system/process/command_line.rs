//! Reads a process's arguments: which program it is, and which of its subcommands.

use std::path::Path;

pub const SHELLS: &str = "sh bash dash zsh fish ksh ash mksh yash csh tcsh nu pwsh powershell cmd";
const RUNTIMES: &str = "node nodejs bun deno";
/// An interpreter's options that take the next word as their value.
const VALUED: &str = "-r --require --import --loader --experimental-loader --title --env-file -o";
/// An interpreter's options that give it code to run in place of a script.
const INLINE: &str = "-c -lc -ic -e --eval -p --print";

pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

pub fn is_command_of(arguments: &[String], program: &str) -> bool {
    let name = own_words(arguments).first().and_then(|path| Path::new(path).file_stem());
    name.is_some_and(|name| name == program)
}

pub fn subcommand<'a>(arguments: &'a [String], switches: &str) -> Option<&'a str> {
    // An option that we do not know may take a value, unless one is attached to it.
    let takes_value = |option: &str| {
        let is_attached = option.contains('=') || !option.starts_with("--") && option.len() > 2;
        !is_attached && !is_listed(switches, option)
    };
    let rest = after_options(own_words(arguments).get(1..)?, takes_value);
    rest.first().map(String::as_str).filter(|word| *word != "--")
}

/// The words from the executable on, or from its script on if it is an interpreter.
fn own_words(arguments: &[String]) -> &[String] {
    let Some((executable, rest)) = arguments.split_first() else { return arguments };
    let name = executable.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = name.strip_suffix(".exe").unwrap_or(name);
    if !is_listed(RUNTIMES, name) && !is_listed(SHELLS, name) {
        return arguments;
    }
    let script = after_options(rest, |option| is_listed(VALUED, option));
    let options = &rest[..rest.len() - script.len()];
    if options.iter().any(|option| is_listed(INLINE, option)) { arguments } else { script }
}

fn after_options(mut words: &[String], takes_value: impl Fn(&str) -> bool) -> &[String] {
    while let Some(option) = words.first().filter(|it| it.starts_with('-') && *it != "--") {
        words = words.get(1 + usize::from(takes_value(option))..).unwrap_or_default();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn a_program_is_known_by_its_executable_or_its_interpreters_script() {
        for line in [
            "/usr/bin/agent -p hi",
            "bin/agent.exe",
            "node --max-old-space-size=9 --no-warnings /lib/agent.js",
            "/opt/bin/node -r ./setup.js agent",
            "sh /usr/bin/agent",
            r"C:\nodejs\node.exe C:/npm/agent.js",
        ] {
            assert!(is_command_of(&words(line), "agent"), "{line}");
        }
        for line in [
            "vim agent.md",
            "tail -f agent",
            "node app.js agent",
            "node -r agent app.js",
            "sh -c agent",
            "",
        ] {
            assert!(!is_command_of(&words(line), "agent"), "{line}");
        }
    }

    #[test]
    fn a_value_or_a_later_word_is_no_subcommand() {
        for (line, expected) in [
            ("agent review", Some("review")),
            ("node agent.js --fast -p work -mx --model=x exec", Some("exec")),
            ("agent resume review", Some("resume")),
            ("agent -p review", None),
            ("agent --new-option review", None),
            ("agent -- review", None),
        ] {
            assert_eq!(subcommand(&words(line), "--fast"), expected, "{line}");
        }
    }
}
