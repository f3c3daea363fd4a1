//! Which commands are tests, builds, linters or type checks, and what each is called.

pub mod scope;

use super::programs;
use super::words::{Args, Word, after_first, first, listed, skip_options};
use super::wrappers::{PACKAGE_OPTIONS, Unwrapped};

/// Programs that are a check whatever follows.
const RUNNERS: &str = "pytest unittest doctest tox nox mypy pyright basedpyright pyre flake8 pylint
    pyflakes pycodestyle bandit py_compile compileall jest mocha ava tap jasmine tsc vue-tsc eslint
    oxlint stylelint markdownlint svelte-check rspec rubocop cucumber phpunit pest phpstan psalm phpcs
    ctest ninja staticcheck gotestsum shellcheck hadolint yamllint actionlint clang-tidy cppcheck bats
    swiftlint ktlint prove busted gcc g++ cc c++ clang clang++ rustc javac xcodebuild";
/// Formatters, which check only when told to leave the files alone.
const FORMATTERS: &str = "black isort prettier rustfmt stylua";
pub const INTERPRETERS: &str =
    "sh bash zsh dash python py node tsx ts-node ruby perl php lua Rscript";
/// Variables that change what is built.
const BUILD_VARIABLES: &str =
    "RUSTFLAGS CARGO_BUILD_TARGET GOOS GOARCH GOFLAGS CGO_ENABLED CC CXX CFLAGS CXXFLAGS";

/// The subcommands that are checks.
fn subcommands(program: &str) -> &'static str {
    match program {
        "go" => "test build vet",
        "dotnet" | "swift" | "zig" | "stack" | "cabal" | "bazel" | "bazelisk" | "dune" => {
            "test build"
        }
        "mix" => "test compile credo dialyzer",
        "deno" => "test check lint",
        "dart" | "flutter" => "test analyze",
        "ruff" | "ty" | "pyrefly" => "check",
        "biome" => "check lint ci",
        "golangci-lint" | "pre-commit" | "cypress" => "run",
        "playwright" | "rails" | "lein" | "forge" | "artisan" | "django-admin" | "manage.py" => {
            "test"
        }
        "meson" | "sbt" => "test compile",
        "next" | "vite" | "ng" | "astro" | "nuxt" => "build lint test check",
        "terraform" | "tofu" => "validate test",
        "bun" => "test",
        _ => "",
    }
}

/// The runner and scope of the check that a command is, if it is one.
pub fn recognise(inner: &Unwrapped) -> Option<(String, Vec<String>)> {
    let (head, arguments) = inner.words.split_first()?;
    let watches = arguments.iter().any(|word| listed("--watch --watchAll", &word.text));
    if watches || programs::only_describes(head.program(), arguments) {
        return None;
    }
    let (runner, arguments) = runner(head, arguments)?;
    let mut scope = scope::of(&runner, &arguments);
    let builds = |word: &&Word| {
        word.text.split_once('=').is_some_and(|(name, _)| listed(BUILD_VARIABLES, name))
    };
    scope
        .extend(inner.assignments.iter().filter(builds).map(|word| format!("--env={}", word.text)));
    scope.extend(inner.elsewhere.iter().map(|word| format!("--in={}", word.text)));
    Some((runner, scope))
}

type RunnerAndArguments = Option<(String, Vec<Word>)>;

fn runner(head: &Word, arguments: &[Word]) -> RunnerAndArguments {
    let program = head.program();
    let verb = first(arguments);
    let has = |options| arguments.iter().any(|word| listed(options, &word.text));
    let named = |runner: &str, arguments: &[Word]| Some((runner.to_owned(), arguments.to_vec()));
    let without = |options| {
        arguments.iter().filter(|word| !listed(options, &word.text)).cloned().collect::<Vec<_>>()
    };
    match program {
        _ if listed(subcommands(program), verb) => {
            named(&format!("{program} {verb}"), after_first(arguments))
        }
        "cargo" => cargo(arguments),
        "py.test" => named("pytest", arguments),
        "unittest" => named(program, &without("discover")),
        "vitest" if listed("watch dev list init", verb) => None,
        "vitest" => named(program, &without("run --run")),
        "tsc" | "eslint" if has("--init -w") => None,
        "node" | "tsx" if has("--test") => named("node --test", &without("--test")),
        "node" if has("--check -c") => named("node --check", &without("--check -c")),
        "sh" | "bash" if verb == "-n" => named("sh -n", after_first(arguments)),
        "cmake" if verb == "--build" => named("cmake --build", after_first(arguments)),
        "ruff" | "mix" | "dotnet" | "deno"
            if listed("format fmt", verb)
                && has("--check --check-formatted --verify-no-changes") =>
        {
            named(&format!("{program} {verb}"), after_first(arguments))
        }
        "npm" | "pnpm" | "yarn" | "bun" | "composer" | "turbo" | "nx" | "deno" => {
            package_script(program, arguments)
        }
        "make" | "gmake" => tasks("make", arguments),
        "mvn" | "mvnw" => tasks("mvn", arguments),
        "gradle" | "gradlew" => tasks("gradle", arguments),
        "mise" | "moon" if listed("run r", verb) => tasks(program, after_first(arguments)),
        "just" | "task" | "rake" | "mise" | "mage" | "invoke" | "poe" => tasks(program, arguments),
        _ if listed(RUNNERS, program) => named(program, arguments),
        _ if listed(FORMATTERS, program) && has("--check --check-only") => {
            named(program, arguments)
        }
        _ if listed(INTERPRETERS, program) => {
            let rest = skip_options(arguments, "-W -X -I -o -r --require --import --loader");
            let options = Args::new(&arguments[..arguments.len() - rest.len()], "-W -X -I? -r?");
            let inline = options.has("-c -p --eval --print")
                || (options.has("-e -E") && !program.ends_with("sh"));
            let (file, arguments) = rest.split_first().filter(|_| !inline)?;
            if listed(subcommands(file.program()), first(arguments)) {
                runner(file, arguments)
            } else {
                script(file, arguments)
            }
        }
        // A bare name is some installed program, and `/usr/bin/test` is none of the project's.
        _ if head.text.contains('/') && !listed("/bin/test /usr/bin/test", &head.text) => {
            script(head, arguments)
        }
        _ => None,
    }
}

fn cargo(arguments: &[Word]) -> RunnerAndArguments {
    let rest = skip_options(arguments, "--config --color -Z -C");
    let mut tail = after_first(rest);
    let verb = match first(rest) {
        "t" => "test",
        "b" => "build",
        "c" => "check",
        "nextest" if listed("run r", first(tail)) => {
            tail = after_first(tail);
            "nextest"
        }
        "fmt" if tail.iter().any(|word| word.text == "--check") => "fmt",
        verb if listed("test build check clippy doc bench miri deny audit", verb) => verb,
        _ => return None,
    };
    let toolchain = arguments.first().and_then(|word| word.text.strip_prefix('+'));
    let toolchain = toolchain.map(|name| Word::plain(&format!("--toolchain={name}")));
    Some((format!("cargo {verb}"), toolchain.into_iter().chain(tail.iter().cloned()).collect()))
}

/// A script of package.json is one check, whichever package manager runs it.
fn package_script(program: &str, arguments: &[Word]) -> RunnerAndArguments {
    let valued = format!("{PACKAGE_OPTIONS} {}", if program == "npm" { "-w" } else { "" });
    let mut rest = skip_options(arguments, &valued);
    let mut kept = arguments[..arguments.len() - rest.len()].to_vec();
    if first(rest) == "workspace" {
        kept.push(Word::plain(&format!("--workspace={}", first(after_first(rest)))));
        rest = after_first(after_first(rest));
    }
    if listed("run run-script task", first(rest)) {
        let options = after_first(rest);
        rest = skip_options(options, &valued);
        kept.extend_from_slice(&options[..options.len() - rest.len()]);
    } else if first(rest) == "ci" {
        // `npm ci` installs.
        return None;
    }
    let name = if first(rest) == "t" { "test" } else { first(rest) };
    let family = if listed("pnpm yarn bun", program) { "npm" } else { program };
    kept.extend_from_slice(after_first(rest));
    names_a_check(name).then(|| (format!("{family} {name}"), kept))
}

/// A task runner's check is named for its tasks, as one task does not stand for another.
fn tasks(program: &str, arguments: &[Word]) -> RunnerAndArguments {
    let operands = scope::split(program, arguments).operands;
    let is_check = |task: &str| {
        names_a_check(task)
            || listed("all package assemble", task)
            || (program == "mvn" && task == "install")
    };
    let tasks: Vec<&str> =
        operands.iter().map(|word| word.text.as_str()).filter(|task| !task.contains('=')).collect();
    let checked: Vec<&str> = tasks.iter().copied().filter(|task| is_check(task)).collect();
    if checked.is_empty() && !(tasks.is_empty() && listed("make rake", program)) {
        return None;
    }
    let kept = arguments
        .iter()
        .filter(|word| word.text != "clean" && !checked.contains(&word.text.as_str()));
    Some(([&[program], checked.as_slice()].concat().join(" "), kept.cloned().collect()))
}

fn script(file: &Word, arguments: &[Word]) -> RunnerAndArguments {
    let path = file.text.trim_start_matches("./");
    let mut parts = path.rsplit('/');
    let name = parts.next()?;
    // `tests/run.sh` and `.ci/run` are named by their folder.
    let by_folder =
        listed("run all", name.split('.').next()?) && parts.next().is_some_and(names_a_check);
    (names_a_check(name) || by_folder).then(|| (path.to_owned(), arguments.to_vec()))
}

/// Whether the name of a script or task says that it checks, as `run_tests.sh` and `testDebug` do.
fn names_a_check(name: &str) -> bool {
    let mut spaced = String::new();
    let mut after_lowercase = false;
    for c in name.chars() {
        if c.is_ascii_uppercase() && after_lowercase {
            spaced.push(' ');
        }
        after_lowercase = c.is_ascii_lowercase();
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    let says = |list| spaced.split(' ').any(|part| listed(list, part));
    let opening = spaced.split_whitespace().next().unwrap_or_default();
    let checks =
        "test tests spec specs check checks lint verify ci build compile typecheck types tsc
        e2e smoke unittest unittests runtests selftest pytest clippy vet mypy eslint validate";
    let prepares = "gen generate create make setup seed update fix clean install deploy add start";
    says(checks)
        && !listed(prepares, opening)
        && (opening == "test" && name.contains('.') || !says("watch"))
}
