//! Programs that write the files which their arguments name.

use crate::shell::WriteKind::{self, Append, Capture, Edit, Remove, Replace};
use crate::shell::action::{Action, Content};
use crate::shell::words::{Args, Word, after_first, first, listed};

pub fn action_of(program: &str, arguments: &[Word]) -> Option<Action> {
    let args = |valued| Args::new(arguments, valued);
    Some(match program {
        "tee" | "sponge" => {
            let args = args("");
            let kind = if args.has("-a --append") { Append } else { Replace };
            let action = if program == "tee" { Action::shows(&[]) } else { Action::look() };
            action.fill(&args.operands, kind, &Content::Input)
        }
        "cp" | "mv" | "install" | "ln" => copy(program, arguments),
        "rsync" => match &args("-e -f --rsh --filter --exclude --include").operands[..] {
            files @ [_, _, ..] if !files.iter().any(|file| file.text.contains(':')) => {
                copy("cp", files).opaque_if(true)
            }
            _ => return None,
        },
        "rm" | "unlink" | "shred" => {
            let args = args("");
            let removal = Action { discards: true, ..Action::step() };
            removal.change(&args.operands, Remove).opaque_if(args.has("-r -R --recursive"))
        }
        "touch" => Action::step().change(&args("-d -r -t --date --reference").operands, Append),
        "chmod" | "chown" | "chgrp" => {
            // A mode such as `-x` looks like an option.
            let recursive = arguments.iter().any(|word| listed("-R --recursive", &word.text));
            let words: Vec<Word> = arguments
                .iter()
                .filter(|word| {
                    !listed("-R -v -f -c -h", &word.text) && !word.text.starts_with("--")
                })
                .cloned()
                .collect();
            Action::step().change(after_first(&words), Edit).opaque_if(recursive)
        }
        "truncate" => {
            let args = args("-s -r --size --reference");
            let grows = args.values("-s --size").any(|size| size.text.starts_with(['+', '>']));
            Action::step().change(&args.operands, if grows { Append } else { Replace })
        }
        "dd" => dd(arguments),
        "sort" => {
            let args = args("-o -k -t -S -T --output --key");
            let output = args.values("-o --output").next();
            let in_place = output
                .is_some_and(|output| args.operands.iter().any(|file| file.text == output.text));
            Action::look().change(output, if in_place { Edit } else { Capture })
        }
        "uniq" => Action::look().change(args("-f -s -w").operands.get(1), Capture),
        "perl" | "ruby" => {
            let args = args("-e -E -I -M? -m? -F? -i?");
            if !args.has("-i") {
                return None;
            }
            Action::step()
                .change(args.after_script("-e -E"), Edit)
                .opaque_if(args.values("-i").next().is_some())
        }
        "curl" => curl(arguments),
        "wget" => {
            let args = args("-O -o -P -T -t --output-document");
            let named = args.has("-O --output-document --spider");
            Action::step().change(args.values("-O --output-document -o"), Capture).opaque_if(!named)
        }
        _ => return formatter(program, arguments),
    })
}

fn copy(program: &str, arguments: &[Word]) -> Action {
    let args =
        Args::new(arguments, "-t -S -m -o -g --target-directory --suffix --mode --owner --group");
    if program == "install" && args.has("-d --directory") {
        return Action::step();
    }
    let here = Word::plain(".");
    let (destination, sources) =
        match (args.values("-t --target-directory").next(), args.operands.split_last()) {
            (Some(folder), _) => (folder, args.operands.as_slice()),
            (None, Some((_, []))) if program == "ln" => (&here, args.operands.as_slice()),
            (None, Some((last, sources))) if !sources.is_empty() => (last, sources),
            _ => return Action::unknown(),
        };
    let never_overwrites = args.has("--no-clobber")
        || args.values("--update").any(|when| when.text.starts_with("none"))
        || if program == "ln" { !args.has("-f --force") } else { args.has("-n") };
    let unnamed = args.has("-b --backup --parents")
        || sources.iter().any(|source| !source.known)
        || (program == "cp" && args.has("-r -R -a --recursive --archive"));
    let kind = if never_overwrites { Append } else { Replace };
    let removed = if program == "mv" { sources } else { &[] };
    Action::step()
        .fill([destination], kind, &Content::Copies(sources.to_vec()))
        .change(removed, Remove)
        .opaque_if(unnamed)
}

fn dd(arguments: &[Word]) -> Action {
    let value =
        |key: &str| arguments.iter().find_map(|word| Some(word.part(word.text.strip_prefix(key)?)));
    let says = |key, flag| value(key).is_some_and(|flags| flags.text.contains(flag));
    let kind: WriteKind = match (says("conv=", "notrunc"), says("oflag=", "append")) {
        (true, true) => Append,
        (true, false) => Edit,
        (false, _) => Replace,
    };
    let content = if value("if=").is_some() { Content::Own } else { Content::Input };
    Action::look().fill(&value("of="), kind, &content)
}

fn curl(arguments: &[Word]) -> Action {
    let args = Args::new(
        arguments,
        "-o -D -c -X -H -d -F -T -u -A -w -m -b -e --output --request --dump-header --cookie-jar",
    );
    let sends = args.options.iter().any(|(name, _)| name.starts_with("--data"))
        || args.has("-d -F -T --json --form --upload-file")
        || args.values("-X --request").any(|method| !listed("GET HEAD", &method.text));
    Action::look_if(!sends, Action::step())
        .change(args.values("-o --output -D --dump-header -c --cookie-jar"), Capture)
        .opaque_if(args.has("-O --remote-name --remote-name-all --output-dir"))
}

/// A formatter that rewrites files. Folders, globs and no name at all reach unnamed files.
fn formatter(program: &str, arguments: &[Word]) -> Option<Action> {
    let valued = "--config --edition --line-length --style --parser --ignore-path --ext --select --exclude --profile -c";
    let args = Args::split(
        arguments,
        &format!("{valued} {}", if program == "black" { "-l -t" } else { "" }),
        false,
    );
    let verb = first(&args.operands);
    let rewrites = match program {
        "black" | "isort" | "rustfmt" | "stylua" => true,
        "ruff" => verb == "format" || args.has("--fix"),
        "prettier" | "gofmt" | "goimports" | "gofumpt" | "shfmt" | "biome" => {
            args.has("-w --write")
        }
        "clang-format" | "autopep8" | "yapf" => args.has("-i --in-place"),
        "eslint" | "stylelint" => args.has("--fix"),
        "rubocop" => args.has("-a -A --autocorrect"),
        _ => false,
    };
    if !rewrites || args.has("--check --check-only --diff") {
        return None;
    }
    let has_verb = listed("ruff biome", program) && listed("format check lint", verb);
    let named = if has_verb { after_first(&args.operands) } else { &args.operands };
    let is_file = |word: &&Word| {
        std::path::Path::new(&word.text).extension().is_some() && !word.text.contains('*')
    };
    let files: Vec<&Word> = named.iter().filter(is_file).collect();
    // rustfmt also follows a file's `mod` lines.
    let unnamed = named.is_empty() || files.len() < named.len() || program == "rustfmt";
    Some(Action::step().change(files, Edit).opaque_if(unnamed))
}
