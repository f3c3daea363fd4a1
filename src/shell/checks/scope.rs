//! The arguments that choose what a check covers, and when one choice includes another.
//!
//! An option that no table knows is assumed to change what is built, so a check covers another only
//! if both have it.

use std::collections::BTreeSet;

use crate::redact::text::Text;
use crate::shell::words::{Args, Word, listed};

/// A runner's options. In each list, a trailing `=` marks one that takes a value.
#[derive(Default)]
struct RunnerOptions {
    /// `-xvs` is three options.
    clusters: bool,
    /// They change only how the run looks, how fast it goes or how soon it gives up.
    cosmetic: &'static str,
    /// Each leaves something out.
    filters: &'static str,
    /// Groups whose members each name one more thing to check; none of a group means all.
    choices: &'static [&'static str],
    /// Each makes the check wider or stricter.
    wideners: &'static str,
    /// Other options that take a value.
    valued: &'static str,
}

const COSMETIC: &str = "-q -v -vv -vvv --quiet --verbose --silent --color --colors --no-color
    --no-colors --bail --fail-fast --failfast --no-fail-fast --no-progress --reporter= --format=
    --output-format= --jobs= --timeout=";

fn options_of(runner: &str) -> RunnerOptions {
    let (program, verb) = runner.split_once(' ').unwrap_or((runner, ""));
    let plain = RunnerOptions::default();
    match program {
        "pytest" => RunnerOptions {
            clusters: true,
            cosmetic: "-x -s -l -r= -n= --tb= --color= --maxfail= --durations= --capture= --exitfirst
                --no-header --no-summary --disable-warnings --showlocals --ff --failed-first
                --junitxml= --log-level= --log-cli-level= --cov --cov-report= --no-cov --dist=",
            filters: "-k= -m= --lf --last-failed --ignore= --ignore-glob= --deselect=",
            valued: "-p= -c= -o= -W= --rootdir=",
            ..plain
        },
        "unittest" => RunnerOptions { clusters: true, cosmetic: "-f -b --buffer", filters: "-k=", valued: "-s= -p= -t=", ..plain },
        "cargo" => RunnerOptions {
            clusters: true,
            cosmetic: "-j= --color= --nocapture --no-capture --show-output --test-threads= --offline
                --locked --frozen --message-format= --keep-going --target-dir= --status-level=",
            filters: "--skip= --exclude= --exact -E=",
            choices: if listed("test nextest", verb) {
                &["-p= --package=", "--lib --bins --bin= --tests --test= --doc"]
            } else {
                &["-p= --package=", "--lib --bins --bin="]
            },
            wideners: "--workspace --all --all-targets --include-ignored -D= --deny=",
            valued: "-F= --features= --target= --profile= --manifest-path= --test= --example= --bench= -A= -W= -Z=",
        },
        "go" => RunnerOptions {
            cosmetic: "-count= -timeout= -json -failfast -p= -parallel= -cover -coverprofile= -o=",
            filters: "-run= -skip= -short",
            wideners: "-race",
            valued: "-tags= -ldflags= -bench= -C=",
            ..plain
        },
        "npm" | "jest" | "vitest" | "mocha" | "node" | "bun" | "playwright" => RunnerOptions {
            cosmetic: "-s -i --run --runInBand --ci --coverage --no-coverage --watch --watchAll --forceExit
                --maxWorkers= --workers= --testTimeout= --test-reporter= --loglevel= --no-cache",
            filters: "-t= -g= --testNamePattern= --testPathPattern= --testPathPatterns= --grep=
                --test-name-pattern= --onlyChanged --changed",
            valued: "-C= --dir= --cwd= --prefix= -F= --filter= -w= --workspace= -c= --config= --project=",
            ..plain
        },
        "make" | "just" | "task" | "ninja" => RunnerOptions {
            clusters: true,
            cosmetic: "-s -k -B -j --keep-going --no-print-directory",
            valued: "-C= -f= --directory= --file= -j?",
            ..plain
        },
        "mvn" => RunnerOptions { cosmetic: "-B -e -X -o -ntp -T= --batch-mode", filters: "-Dtest -pl=", valued: "-f= -P= -s=", ..plain },
        "gradle" => RunnerOptions {
            cosmetic: "-i --info --stacktrace --no-daemon --console= --continue --offline --rerun-tasks",
            filters: "--tests= -x=",
            valued: "-p=",
            ..plain
        },
        "dotnet" | "swift" | "phpunit" | "pest" | "deno" => RunnerOptions {
            cosmetic: "--nologo --no-restore --verbosity= --logger= --testdox --stop-on-failure",
            filters: "--filter= --testsuite= --group=",
            valued: "-c= --configuration= -f= --framework=",
            ..plain
        },
        "rspec" | "mix" | "rails" => RunnerOptions { cosmetic: "-f= -fd -b --trace --seed=", filters: "-e= -n= --example= --tag= --only= --failed --only-failures", ..plain },
        "ctest" | "cmake" => RunnerOptions {
            cosmetic: "-V -VV -j= --parallel --output-on-failure",
            filters: "-R= -E= -L= --rerun-failed",
            valued: "--test-dir= -C= --config= --target=",
            ..plain
        },
        "tsc" | "vue-tsc" => RunnerOptions { cosmetic: "--pretty --noEmit", valued: "-p= --project=", ..plain },
        "tox" | "nox" => RunnerOptions { choices: &["-e= -s="], ..plain },
        _ => RunnerOptions { cosmetic: "--fix --statistics --pretty --show-error-codes --no-cache -o=", valued: "--config= --select= --ext= --max-warnings=", ..plain },
    }
}

fn has_option(list: &str, option: &str) -> bool {
    let name = option.split('=').next().unwrap_or_default();
    list.split_ascii_whitespace().any(|entry| entry.trim_end_matches('=') == name)
}

pub fn split(runner: &str, arguments: &[Word]) -> Args {
    let RunnerOptions { clusters, cosmetic, filters, choices, wideners, valued } =
        options_of(runner);
    let lists = [COSMETIC, cosmetic, filters, wideners, valued];
    let entries = lists.iter().chain(choices).flat_map(|list| list.split_ascii_whitespace());
    let valued: Vec<&str> = entries
        .filter_map(|entry| entry.strip_suffix('=').or(entry.ends_with('?').then_some(entry)))
        .collect();
    // What follows `--` is more options, for the program that the runner starts.
    let mut words: Vec<Word> = arguments.iter().filter(|word| word.text != "--").cloned().collect();
    // A number of jobs is optional, and so no table can say whether `-j` takes it.
    words.dedup_by(|next, option| {
        let is_count = next.text.parse::<u32>().is_ok() || !next.known;
        let joined = listed("-j --parallel", &option.text) && is_count;
        if joined {
            option.text.push_str("=n");
        }
        joined
    });
    Args::split(&words, &valued.join(" "), clusters)
}

/// Operands, then options as `--name=value`.
pub fn of(runner: &str, arguments: &[Word]) -> Vec<String> {
    let args = split(runner, arguments);
    let mut scope: Vec<String> =
        args.operands.iter().map(|word| tidy(&word.text).to_owned()).collect();
    if runner.starts_with("go ") {
        // Go checks only the current package unless it is told otherwise.
        if scope.is_empty() {
            scope.push(".".into());
        } else if scope.iter().any(|package| package == "...") {
            scope.clear();
        }
    } else if scope == ["."] {
        scope.clear();
    }
    let cosmetic = options_of(runner).cosmetic;
    let options = args
        .options
        .into_iter()
        .filter(|(name, _)| !has_option(COSMETIC, name) && !has_option(cosmetic, name));
    scope.extend(options.map(|(name, value)| match value {
        Some(value) => format!("{name}={}", value.text),
        None => name,
    }));
    scope
}

fn tidy(path: &str) -> &str {
    match path.trim_start_matches("./").trim_end_matches('/') {
        "" if path.starts_with('.') => ".",
        "" => path,
        path => path,
    }
}

/// Whether a run of `runner` with the scope `wide` checks all that one with `narrow` does.
pub fn covers(runner: &str, wide: &[Text], narrow: &[Text]) -> bool {
    let known = options_of(runner);
    let both = |keep: &dyn Fn(&str) -> bool| -> [BTreeSet<&str>; 2] {
        [wide, narrow]
            .map(|scope| scope.iter().map(|entry| &**entry).filter(|entry| keep(entry)).collect())
    };
    let is_setting =
        |entry: &str| entry.starts_with('-') || (entry.contains('=') && !entry.contains("::"));
    let lists = [known.filters, known.wideners];
    let is_known =
        |entry: &str| lists.iter().chain(known.choices).any(|list| has_option(list, entry));

    // A check with operands covers only one whose operands all lie within them.
    let [operands, other_operands] =
        [wide, narrow].map(|scope| scope.iter().filter(|entry| !is_setting(entry)));
    let is_included = |other: &Text| operands.clone().any(|own| includes(runner, own, other));
    let mut others = other_operands.peekable();
    if operands.clone().next().is_some() && !(others.peek().is_some() && others.all(is_included)) {
        return false;
    }
    let [builds, other_builds] = both(&|entry| is_setting(entry) && !is_known(entry));
    let [filters, other_filters] = both(&|entry| has_option(known.filters, entry));
    let [wideners, other_wideners] = both(&|entry| has_option(known.wideners, entry));
    let chooses_more = known.choices.iter().all(|group| {
        let [chosen, other] = both(&|entry| has_option(group, entry));
        chosen.is_empty() || (!other.is_empty() && chosen.is_superset(&other))
    });
    builds == other_builds
        && filters.is_subset(&other_filters)
        && wideners.is_superset(&other_wideners)
        && chooses_more
}

/// Whether the operand `wide` selects all that `narrow` does.
fn includes(runner: &str, wide: &str, narrow: &str) -> bool {
    let under = |parent: &str, separators: &[char]| {
        narrow
            .strip_prefix(parent)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(separators))
    };
    match runner.split(' ').next() {
        Some("cargo") => narrow.contains(wide),
        Some("go") => {
            wide == narrow || wide.strip_suffix("/...").is_some_and(|tree| under(tree, &['/']))
        }
        Some("unittest" | "manage.py") => under(wide, &['.', '/']),
        _ => wide == "." || under(wide, &['/', ':', '[']),
    }
}
