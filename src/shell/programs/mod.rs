//! What one program does with its arguments, and which programs only look.

mod git;
mod writers;

use super::action::{Action, Output};
use super::words::{Args, Word, after_first, first, listed, skip_options};
use super::{Effect, WriteKind, wrappers};

const READ_ONLY_PROGRAMS: &str = "ls ll dir tree eza exa pwd wc grep egrep fgrep zgrep rg ag ack cut tr paste
    join comm column fold fmt rev expand diff cmp file stat du df free ps pgrep pidof top lsof ss
    netstat uptime uname hostname whoami id groups date cal which whereis type command hash man help
    env printenv locale nproc lscpu arch getconf basename dirname realpath readlink test [ expr bc seq
    yes sleep wait false exit return break continue read set shopt shift alias umask ulimit clear jobs
    history md5sum sha1sum sha256sum sha512sum shasum cksum base64 od xxd hexdump strings nm objdump
    readelf ldd zcat zipinfo cloc tokei tput tty journalctl dmesg";

/// Steps that leave the content of working files as it is.
const CONTENT_PRESERVING_PROGRAMS: &str = "mkdir rmdir mktemp kill pkill killall disown sync";

/// The subcommands that only look.
fn looking_subcommands(program: &str) -> &'static str {
    match program {
        "cargo" => "tree metadata search info version help locate-project pkgid",
        "rustup" => "show which",
        "npm" | "pnpm" | "yarn" | "bun" => {
            "ls list ll view info why outdated root help search explain"
        }
        "pip" | "poetry" | "conda" | "gem" | "bundle" | "brew" | "composer" => {
            "list show freeze info search outdated help"
        }
        "uv" => "tree help",
        "go" => "version list doc help",
        "docker" | "podman" => "ps images logs inspect version info",
        "kubectl" => "get describe logs version explain top",
        "systemctl" => "status is-active show cat list-units",
        "apt" | "apt-cache" => "list search show policy",
        _ => "",
    }
}

pub fn action_of(words: &[Word]) -> Action {
    let Some((head, arguments)) = words.split_first() else { return Action::look() };
    let program = head.program();
    let shows = |valued| Action::shows(&Args::new(arguments, valued).operands);
    let has = |options| arguments.iter().any(|word| listed(options, &word.text));
    match program {
        "rethread" => Action { effect: Effect::Ours, ..Action::look() },
        "echo" | "printf" | ":" | "true" => Action { output: Output::Supplied, ..Action::look() },
        _ if only_describes(program, arguments) => Action::look(),
        // The project's own script may have the name of a common program.
        _ if head.text.contains('/') && !head.text.contains("bin/") => Action::unknown(),
        "cat" | "tac" | "less" | "more" => shows(""),
        "head" | "tail" => shows("-n -c --lines --bytes"),
        "nl" => shows("-b -n -s -v -w -i"),
        "bat" | "batcat" => shows("-r -l -H --line-range --language --style --paging --color"),
        "jq" | "yq" => jq(arguments),
        "json.tool" => {
            shows("--indent").opaque_if(Args::new(arguments, "--indent").operands.len() > 1)
        }
        "sed" | "gsed" => sed(arguments),
        "awk" | "gawk" | "mawk" => awk(arguments),
        "find" => find(arguments),
        "fd" | "fdfind" => Action::look().opaque_if(has("-x -X --exec --exec-batch")),
        "git" => git::action_of(arguments),
        "gh" => gh(arguments),
        "source" | "." => Action::look().opaque_if(!first(arguments).ends_with("activate")),
        "tar" => {
            let mode = first(arguments).trim_start_matches('-');
            let lists =
                has("--list") || (mode.contains('t') && mode.chars().all(|c| "tzjJvf".contains(c)));
            Action::look().opaque_if(!lists)
        }
        "go" if first(arguments) == "env" => Action::look_if(!has("-w -u"), Action::step()),
        "unzip" => Action::look().opaque_if(!has("-l -p -t")),
        "uv" if first(arguments) == "pip" => action_of(arguments),
        _ if listed(READ_ONLY_PROGRAMS, program) => Action::look(),
        _ if listed(CONTENT_PRESERVING_PROGRAMS, program) => Action::step(),
        _ if listed(looking_subcommands(program), first(skip_options(arguments, ""))) => {
            Action::look()
        }
        _ => writers::action_of(program, arguments).unwrap_or_else(Action::unknown),
    }
}

/// Whether the arguments ask a program to describe itself or its work, and not to do it.
pub fn only_describes(program: &str, arguments: &[Word]) -> bool {
    let own = match program {
        "pytest" | "py.test" => "--collect-only --co --fixtures --markers -h",
        "cargo" | "tox" | "nox" | "playwright" | "just" => "--list -l -h",
        "jest" => "--listTests --showConfig",
        "tsc" => "--showConfig",
        "make" | "gmake" => "-n --dry-run --just-print",
        "ctest" => "-N --show-only",
        "go" => "-list",
        "rake" => "-T --tasks",
        _ => "",
    };
    let short_version = match program {
        "node" | "npm" | "pnpm" | "yarn" | "bun" | "ruby" | "php" | "perl" | "tsc" | "gcc"
        | "make" | "mvn" => "-v",
        "python" | "cargo" | "rustc" | "pip" => "-V -vV",
        "java" | "javac" => "-version",
        _ => "",
    };
    // `--version 2` gives a value, and after `--` or `-m` the word is no option of the program.
    let asks = match arguments {
        [.., before, last] => last.text == "--help" && !listed("-- -m -e", &before.text),
        [only] => listed("--help --version", &only.text) || listed(short_version, &only.text),
        [] => false,
    };
    asks || (arguments.len() == 2
        && first(after_first(arguments)) == "--version"
        && first(arguments) != "--")
        || arguments.iter().any(|word| listed(own, &word.text))
}

fn jq(arguments: &[Word]) -> Action {
    let args = Args::new(arguments, "--indent -o");
    let files = after_first(&args.operands);
    if args.has("-i --inplace --in-place") {
        Action::step().change(files, WriteKind::Edit)
    } else if first(&args.operands) == "." && !files.is_empty() {
        Action { output: Output::Quotes(files.to_vec()), ..Action::look() }
    } else {
        Action::look()
    }
}

fn sed(arguments: &[Word]) -> Action {
    let mut args = Args::new(arguments, "-e -f -l -i? --expression --file");
    // BSD's sed takes the backup suffix as a word of its own: `-i ''`.
    args.operands.retain(|word| !(word.known && word.text.is_empty()));
    let files = args.after_script("-e -f --expression --file");
    let inline = &args.operands[..args.operands.len() - files.len()];
    let writes =
        args.values("-e --expression").chain(inline).any(|script| sed_writes(&script.text));
    let action = if args.has("-i --in-place") {
        let suffix = args.values("-i --in-place").next();
        let backups: Vec<Word> = files
            .iter()
            .filter_map(|file| Some(file.part(&format!("{}{}", file.text, suffix?.text))))
            .collect();
        Action::step().change(files, WriteKind::Edit).change(&backups, WriteKind::Capture)
    } else {
        Action::shows(files)
    };
    action.opaque_if(writes || args.has("-f --file"))
}

/// Whether a script seems to hold the command or flag `w FILE`.
fn sed_writes(script: &str) -> bool {
    script.match_indices("w ").any(|(at, _)| {
        let before = script[..at].trim_end_matches(['g', 'p', ' ']);
        before.chars().next_back().is_none_or(|c| c.is_ascii_digit() || "/;{$\n".contains(c))
    })
}

fn awk(arguments: &[Word]) -> Action {
    let args = Args::new(arguments, "-F -v -f -i");
    let files = args.after_script("-f");
    if args.values("-i").any(|library| library.text == "inplace") {
        return Action::step().change(files, WriteKind::Edit);
    }
    let script = first(&args.operands);
    let mut prints = script.split("print").skip(1).filter_map(|rest| rest.split([';', '}']).next());
    let redirects = |print: &str| print.split('"').step_by(2).any(|code| code.contains(['>', '|']));
    let acts =
        prints.clone().any(redirects) || script.contains("system") || script.contains("getline");
    let whole_lines = !script.contains('{')
        || prints.any(|print| print.trim().is_empty() || print.contains("$0"));
    let action = if whole_lines { Action::shows(files) } else { Action::look() };
    action.opaque_if(acts || args.has("-f"))
}

fn find(arguments: &[Word]) -> Action {
    let runs = |word: &Word| listed("-exec -execdir -ok -okdir", &word.text);
    let mut parts = arguments.split(runs);
    let writes =
        arguments.iter().any(|word| listed("-delete -fprint -fprint0 -fprintf -fls", &word.text));
    parts.next();
    let acts = parts.any(|command| {
        let action = action_of(&wrappers::unwrap(command).words);
        action.effect != Effect::Look || !action.changes.is_empty()
    });
    Action::look().opaque_if(writes || acts)
}

fn gh(arguments: &[Word]) -> Action {
    let verb = first(after_first(arguments));
    let looks = match first(arguments) {
        "api" => !Args::new(arguments, "").has("-X -f -F --method --field --raw-field --input"),
        "search" | "status" => true,
        _ => listed("view list status diff checks watch", verb),
    };
    Action::look_if(
        looks,
        Action::step().opaque_if(listed("checkout clone download merge sync", verb)),
    )
}
