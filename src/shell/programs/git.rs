//! What a git command does to working files.

use super::writers;
use crate::shell::action::{Action, Output};
use crate::shell::words::{Args, Word, after_first, first, listed, skip_options};
use crate::shell::{Effect, WriteKind};

const READ_ONLY: &str = "status log shortlog whatchanged rev-parse rev-list ls-files ls-tree ls-remote
    cat-file grep describe name-rev merge-base show-ref show-branch for-each-ref check-ignore
    check-attr diff-tree diff-index diff-files range-diff cherry count-objects fsck var version help";
/// Subcommands that change the repository and leave working files alone.
const REPOSITORY_ONLY: &str = "add commit push fetch init gc prune notes update-ref update-index";

/// Subcommands that change working files by bringing in other commits or a stash.
const BRINGING_IN: &str =
    "pull merge rebase cherry-pick revert am stash switch checkout bisect submodule worktree";

pub fn action_of(arguments: &[Word]) -> Action {
    let rest = skip_options(arguments, "-C -c --git-dir --work-tree");
    let global = Args::new(&arguments[..arguments.len() - rest.len()], "-C -c --work-tree");
    let (verb, arguments) = (first(rest), after_first(rest));
    let args = Args::new(
        arguments,
        "--contains --merged --no-merged --points-at --sort --format --output",
    );
    let operand = first(&args.operands);
    let placed = |words: &[Word]| -> Vec<Word> {
        words.iter().map(|word| relative_to_caller(word, &global)).collect()
    };
    let action = match verb {
        // This prints a commit's version and not the working file, so the file does not count as
        // read.
        "show" if operand.contains(':') => Action { output: Output::Supplied, ..Action::look() },
        "diff" | "show" | "blame" => {
            let output: Vec<Word> = args.values("--output").cloned().collect();
            let files = if output.is_empty() { shown(verb, arguments, &args) } else { Vec::new() };
            Action { output: Output::Quotes(placed(&files)), ..Action::look() }
                .change(&placed(&output), WriteKind::Capture)
        }
        "branch" | "tag" => {
            let lists = args.operands.is_empty() || args.has("-l --list");
            Action::look_if(
                lists && !args.has("-u --set-upstream-to --unset-upstream"),
                Action::step(),
            )
        }
        "config" => {
            let gets = args.operands.len() < 2
                || listed("get list", operand)
                || args.has("--get --get-all --get-regexp");
            Action::look_if(gets && !args.has("--unset --unset-all -e --edit"), Action::step())
        }
        "remote" => {
            Action::look_if(operand.is_empty() || listed("show get-url", operand), Action::step())
        }
        "reflog" => Action::look_if(!listed("expire delete", operand), Action::step()),
        "symbolic-ref" => Action::look_if(args.operands.len() < 2, Action::step()),
        "stash" | "worktree" | "submodule" => {
            Action::look().opaque_if(!listed("list show status", operand))
        }
        "clean" => Action::look().opaque_if(!args.has("-n --dry-run")),
        "apply" => {
            Action::look().opaque_if(!args.has("--check --stat --numstat") || args.has("--apply"))
        }
        "reset" => Action::step().opaque_if(args.has("--hard --merge --keep")),
        "restore" if args.has("-S --staged") && !args.has("-W --worktree") => Action::step(),
        "restore" => Action::unknown()
            .change(&placed(&Args::new(arguments, "-s --source").operands), WriteKind::Replace),
        "checkout" if !after_separator(arguments).is_empty() => {
            Action::unknown().change(&placed(after_separator(arguments)), WriteKind::Replace)
        }
        "checkout" | "switch" => {
            Action::step().opaque_if(!(args.has("-b -c") && args.operands.len() == 1))
        }
        "rm" | "mv" if args.has("-n --dry-run") => Action::look(),
        "rm" if args.has("--cached") => Action::step(),
        "rm" | "mv" => writers::action_of(verb, &placed(arguments)).unwrap_or_else(Action::unknown),
        "" => Action::look(),
        _ if listed(READ_ONLY, verb) => Action::look(),
        _ => Action {
            effect: Effect::Step,
            opaque: !listed(REPOSITORY_ONLY, verb),
            ..Action::look()
        },
    };
    // With paths, `checkout` is another name for `restore`. A lone name is taken for a branch.
    let checks_out_files = verb == "checkout"
        && !args.has("-b -B")
        && (!after_separator(arguments).is_empty() || args.operands.len() > 1 || operand == ".");
    let runs_anything = (verb, operand) == ("submodule", "foreach");
    let discards = checks_out_files
        || runs_anything
        || listed("reset clean restore checkout", verb)
        || args.has("-f --force --discard-changes --abort --skip");
    let brings_in =
        action.opaque && listed(BRINGING_IN, verb) && !checks_out_files && !runs_anything;
    Action {
        brings_in,
        hides_source: brings_in && (verb == "stash" || args.has("--squash -n --no-commit")),
        discards: action.discards || action.opaque && discards,
        ..action
    }
}

/// The working files whose lines the command prints.
fn shown(verb: &str, arguments: &[Word], args: &Args) -> Vec<Word> {
    let summaries =
        "--stat --numstat --shortstat --name-only --name-status --summary --quiet --check -s";
    if verb == "show" || args.has(summaries) {
        return Vec::new();
    }
    match after_separator(arguments) {
        [] => {
            let is_file = |word: &&Word| word.text.contains('.') && !word.text.contains("..");
            args.operands.iter().filter(is_file).cloned().collect()
        }
        files => files.to_vec(),
    }
}

fn after_separator(arguments: &[Word]) -> &[Word] {
    arguments.splitn(2, |word| word.text == "--").nth(1).unwrap_or_default()
}

/// A path as it is seen from where git was called. Git expands quoted globs itself.
fn relative_to_caller(word: &Word, global: &Args) -> Word {
    let mut word = word.clone();
    word.known &= !word.text.contains(['*', '?', ':']) && !global.has("--work-tree");
    let folders: Vec<&Word> = global.values("-C").collect();
    if !word.text.starts_with(['/', '-']) {
        match folders.as_slice() {
            [] => {}
            [folder] => {
                word.text = format!("{}/{}", folder.text, word.text);
                word.known &= folder.known;
            }
            _ => word.known = false,
        }
    }
    word
}
