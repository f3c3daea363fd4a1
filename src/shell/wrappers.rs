//! Sees through programs that only run another: `env`, `timeout`, `npx`, `uv run`, `bash -c`.

use super::words::{Args, Word, after_first, first, listed, skip_options};

/// The command that does the work.
#[derive(Default)]
pub struct Unwrapped {
    pub words: Vec<Word>,
    pub assignments: Vec<Word>,
    /// A wrapper runs it in another folder or package; this is the option that says where.
    pub elsewhere: Vec<Word>,
    /// It gets more arguments than we can see, as from `xargs`.
    pub has_unseen_arguments: bool,
    pub detaches: bool,
}

/// Tools that `yarn`, `pnpm` and `bun` run by their bare name.
const NODE_TOOLS: &str = "jest vitest mocha tsc vue-tsc eslint prettier biome playwright cypress";
pub const PACKAGE_OPTIONS: &str = "-C --dir --cwd --prefix -F --filter --workspace";
const UV_OPTIONS: &str = "--with --from --python -p --extra --group --package --project --directory
    --env-file --with-requirements --spec -C";

pub fn unwrap(mut words: &[Word]) -> Unwrapped {
    let mut inner = Unwrapped::default();
    while let Some((head, arguments)) = words.split_first() {
        if is_assignment(head) {
            inner.assignments.push(head.clone());
            words = arguments;
            continue;
        }
        let Some(rest) = wrapped(head.program(), arguments).filter(|rest| !rest.is_empty()) else {
            break;
        };
        let own = &arguments[..arguments.len() - rest.len()];
        let places = "-C --chdir --directory --dir --cwd --prefix -F --filter --workspace";
        let own = Args::split(own, places, false);
        inner.elsewhere.extend(own.values(places).cloned());
        inner.has_unseen_arguments |= head.program() == "xargs";
        inner.detaches |= head.program() == "setsid";
        words = rest;
    }
    inner.words = words.to_vec();
    if inner.has_unseen_arguments {
        // A placeholder stands for a name that we cannot see.
        inner.words.iter_mut().skip(1).for_each(|word| word.known = false);
        inner.words.push(Word::default());
    }
    inner
}

fn wrapped<'a>(program: &str, arguments: &'a [Word]) -> Option<&'a [Word]> {
    let after = |verbs: &str, valued: &str| {
        let rest = skip_options(arguments, valued);
        listed(verbs, first(rest)).then(|| skip_options(after_first(rest), valued))
    };
    let following = |marks: &str| {
        Some(&arguments[arguments.iter().position(|word| listed(marks, &word.text))? + 1..])
    };
    Some(match program {
        "command" if listed("-v -V", first(arguments)) => return None,
        "command" | "builtin" | "exec" | "nohup" | "setsid" | "cross-env" | "c8" | "nyc" => {
            skip_options(arguments, "")
        }
        "env" => skip_options(arguments, "-u --unset -C --chdir"),
        "time" => skip_options(arguments, "-f --format"),
        "nice" | "ionice" | "stdbuf" | "xvfb-run" => skip_options(arguments, "-n -c -i -o -e -s"),
        "sudo" | "doas" => skip_options(arguments, "-u -g --user --group"),
        "timeout" | "gtimeout" => {
            after_first(skip_options(arguments, "-s -k --signal --kill-after"))
        }
        "xargs" => skip_options(arguments, "-I -n -P -L -d -a -s -E"),
        "npx" | "bunx" | "pnpx" => skip_options(arguments, "-p --package"),
        "uvx" => skip_options(arguments, UV_OPTIONS),
        "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pipx" | "pixi" | "coverage" => {
            after("run", UV_OPTIONS)?
        }
        "conda" | "mamba" | "micromamba" => after("run", "-n --name -p")?,
        "bundle" | "asdf" | "rbenv" | "pyenv" => after("exec", "")?,
        "direnv" => after_first(after("exec", "")?),
        "mise" if listed("exec x", first(arguments)) => following("--")?,
        "devbox" | "doppler" | "op" | "dotenvx" if first(arguments) == "run" => following("--")?,
        "nix" if listed("develop shell", first(arguments)) => following("-c --command")?,
        "rustup" => after_first(after("run", "")?),
        "npm" => after("exec x", PACKAGE_OPTIONS)?,
        "pnpm" | "yarn" | "bun" => after("exec dlx x", PACKAGE_OPTIONS).or_else(|| {
            Some(skip_options(arguments, PACKAGE_OPTIONS))
                .filter(|rest| listed(NODE_TOOLS, first(rest)))
        })?,
        "python" | "py" => {
            let options = arguments.len() - skip_options(arguments, "-W -X").len();
            let module = arguments[..options].iter().position(|word| word.text == "-m")?;
            &arguments[module + 1..]
        }
        _ => return None,
    })
}

fn is_assignment(word: &Word) -> bool {
    word.text.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// For `bash -lc SCRIPT`: the shell's options and the script.
pub fn inline_script(words: &[Word]) -> Option<(&[Word], &Word)> {
    let (shell, arguments) = words.split_first()?;
    if !listed("sh bash zsh dash ksh", shell.program()) {
        return None;
    }
    let is_option =
        |word: &Word| word.text.starts_with(['-', '+']) || listed("pipefail errexit", &word.text);
    let (options, rest) = arguments.split_at(arguments.iter().position(|word| !is_option(word))?);
    Args::new(options, "").has("-c").then_some((options, rest.first()?))
}
