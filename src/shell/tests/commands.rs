//! Commands as agents type them, and what each is taken to do.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{each, table};
use crate::shell::{Check, Command, Effect, parse};

/// Git Bash spells the first of these as the second.
const ROOT: &str = if cfg!(windows) { "P:/" } else { "/p" };

fn run(command: &str) -> Command {
    parse(command, Path::new(ROOT), Path::new(ROOT), |_, folder| folder.into())
}

fn short(path: &Path) -> String {
    crate::shell::with_slashes(path.strip_prefix(ROOT).unwrap_or(path))
}

fn effect(command: &str) -> String {
    let command = run(command);
    format!("{:?}{}", command.effect, if command.opaque { " opaque" } else { "" })
}

fn writes(command: &str) -> String {
    let command = run(command);
    let targets =
        command.writes.iter().map(|target| format!("{:?} {}", target.kind, short(&target.path)));
    targets.chain(command.opaque.then(|| "opaque".into())).collect::<Vec<_>>().join(", ")
}

fn checks(command: &str) -> String {
    let describe = |check: &Check| {
        let scope: String = check.scope.iter().map(|entry| format!(" <{entry}>")).collect();
        format!(
            "{}{scope}{}{}",
            check.runner,
            if check.folder.is_empty() { "" } else { " in " },
            check.folder
        )
    };
    run(command).checks.iter().map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn looking_is_no_step() {
    each(
        effect,
        "Look",
        r#"ls -la && pwd; cat a | head -5
        grep -rn "rm -rf" . 2>/dev/null | sort | uniq -c > /dev/null 2>&1
        find . -name '*.rs' -exec grep -l x {} \; | xargs wc -l
        sed -n '1,20p' a; awk -F: '$3 > 5 {print $1 " > " $2}' a
        git --no-pager -C sub log --oneline -5 && git branch -a && git stash list
        git config user.name; git remote -v; git tag --contains abc
        cargo --version; node -v; python3 -m pytest --collect-only -q; cargo test --help
        for f in *.rs; do echo "== $f"; head -3 "$f"; done
        if [ -f a ]; then cat a; else echo none >&2; fi
        case $x in a|b) ls;; *) pwd;; esac
        while read -r l; do echo $((1 + 2)); done < a
        export A=1; B=$(git rev-parse HEAD); cd "$B" && ls
        bash -lc 'rg foo | tee /dev/stderr'
        command -v cargo || which cargo # rm x
        diff <(sort a) <(sort b)
        curl -s -o /dev/null localhost:3000; gh pr view 3; uv pip list
        source .venv/bin/activate && pip list"#,
    );
}

#[test]
fn our_commands_are_ours_unless_something_else_acts() {
    each(
        effect,
        "Ours",
        "rethread status\ncd a && ./target/debug/rethread show | head\n'/a b/rethread' --help",
    );
    each(effect, "Step", "rethread show > brief.md\nrethread save --next x && git add .");
}

#[test]
fn a_step_is_opaque_when_it_may_change_unnamed_files() {
    each(
        effect,
        "Step",
        "git add -A && git commit -m 'fix --help'\nmkdir -p a/b\ngit checkout -b x\ngit branch x\ncurl -X POST localhost",
    );
    each(
        effect,
        "Step opaque",
        r#"git checkout main
        git stash
        git reset --hard
        cargo fmt
        python x.py
        ./ls
        $RUN x
        echo $(frobnicate)
        find . -delete
        find . -exec rm {} +
        ls | xargs rm
        ls | xargs -I% cp a %
        awk '{print > "out"}' a
        sed -n '/x/w out' a
        eval "$x"
        bash -c "ls $x"
        cat 'unclosed
        ls &&"#,
    );
}

#[test]
fn a_file_is_read_only_if_its_content_reaches_the_agent() {
    let reads = |command: &str| {
        run(command).reads.iter().map(|path| short(path)).collect::<Vec<_>>().join(" ")
    };
    each(
        reads,
        "a",
        "cat a\nhead -n 5 a\ntail -20 ./a 2>/dev/null\nnl -ba a | sed -n '1,9p'\ncat < a\ngit diff HEAD -- a\ncat a | tee b\n(cd x; cat ../a)\ncat a && ls > b\njq . a\nawk 'NR<9' a\nbash -lc \"sed -n '1,9p' a\"",
    );
    each(
        reads,
        "",
        "wc a\nwc -l < a\ngrep x a\ncat a > b\ncat a >/dev/null\ncat a | wc -l\nx=$(cat a)\ncat *.rs\ncd $X; cat a\ngit diff --stat -- a\ngit show HEAD:a\n{ cat a; } > b\ncat a; (",
    );
    table(
        reads,
        &[
            (r#"cat "a b" c\ d 'é'x "[id].ts""#, "a b c d éx [id].ts"),
            ("git -C s diff a.rs", "s/a.rs"),
        ],
    );
}

#[test]
fn supplied_content_replaces() {
    each(
        writes,
        "Replace f",
        "echo x > f\nprintf x >| f\necho x &> f\n: > f\n> f\ncat a b > f\necho x | sudo tee f >/dev/null\ncp a f\ninstall -m 644 a f\ndd if=a of=f\ntruncate -s 0 f\nln -sf a f\n>f echo x\ncat <<< x > f\n{ echo a; echo b; } > f\nls && echo x > f\ncat f > f\nsh -c 'echo x > f'\necho x 1>f\ntee f <<< x",
    );
    table(
        writes,
        &[
            ("cat > f <<EOF\nrm x > y\nEOF", "Replace f"),
            ("cat <<'EOF' > f\n$(rm x)\nEOF\n", "Replace f"),
            ("cat <<EOF > f\n$(rm x)\nEOF\n", "Replace f, opaque"),
            ("cat <<-EOF | tee f\n\tx\n\tEOF", "Replace f"),
            ("tee f <<EOF >/dev/null\nx\nEOF", "Replace f"),
            (
                "mkdir d && cd d && cat > f <<'E' && rm g\nx\nE\ncat >> h <<E\ny\nE",
                "Replace d/f, Remove d/g, Append d/h",
            ),
            ("cat > f <<'EOF'\nEOF", "Replace f"),
            ("cat > f <<'EOF'\r\nx\r\nEOF\r\n", "Replace f"),
            ("git commit -m \"$(cat <<'EOF'\nDon't (really) > x\nEOF\n)\"", ""),
            ("cat > f <<EOF\nnever closed > g\n", "Replace f, opaque"),
            ("cat <<EOF > f; ls; rm h\nx > g\nEOF", "Replace f, Remove h"),
            ("cat > f <<'EOF'\nEOFError > g\n  EOF\nrm h\nEOF\nrm i", "Replace f, Remove i"),
            ("cat > a <<E\n1 << 2\nE\ncat > b <<E\nEnd\nE\n", "Replace a, Replace b"),
            ("cat > f <<EOF\n  ${a} \\$(rm b) $c\nEOF", "Replace f"),
            ("cat > f <<EOF\n`rm b`\nEOF", "Replace f, opaque"),
            ("python3 - <<'PY' 2>&1 | tee log\nprint(1)\nPY", "Capture log, opaque"),
            ("ls | sort | cat > f && cd a && echo > g || echo no", "Capture f, Replace a/g"),
            (
                "ls | sort | uniq\necho x > f\nls | cat | cat\nrm g 2>/dev/null",
                "Replace f, Remove g",
            ),
            ("ls | sort | uniq # note\n\nif x; then\n  echo x > f\nfi", "Replace f, opaque"),
            ("cat<<E>f;rm g\nx\nE", "Replace f, Remove g"),
            ("cat <<'END-1' \\\n  > f\nit's\nEND-1", "Replace f"),
            ("bash -c 'cat > f <<E\nx\nE\n'", "Replace f"),
            ("bash -c \"cat > f <<'E'\nx\nE\"", "Replace f"),
            ("echo '<<E '\ncat > f <<E\nx\nE", "opaque"),
            ("echo $((1 << 2)) > f\nls", "Replace f"),
            ("echo a\n\\rm f", "Remove f"),
            ("cp a \\\n  f", "Replace f"),
        ],
    );
}

#[test]
fn other_writes_have_their_own_kinds() {
    table(
        writes,
        &[
            ("cargo test > log 2>&1", "Capture log, opaque"),
            ("ls 2>&1 | tail | tee log", "Capture log"),
            ("echo x 2> err", "Capture err"),
            ("echo x >> f; ls | tee -a g; touch h", "Append f, Append g, Append h"),
            ("sed -i 's/new /b/' f g", "Edit f, Edit g"),
            ("sed -i '' -e s/a/b/ f", "Edit f"),
            ("sed -Ei.bak s/a/b/ f", "Edit f, Capture f.bak"),
            ("perl -0pi -e 's/a/b/' f", "Edit f"),
            ("mv a b", "Replace b, Remove a"),
            ("git mv a b; git rm -f c; git rm --cached d", "Replace b, Remove a, Remove c"),
            ("rm -f -- -a 2>/dev/null b", "Remove -a, Remove b"),
            ("git checkout HEAD -- a; git restore -s HEAD b", "Replace a, Replace b, opaque"),
            ("git show HEAD:f > f", "Replace f"),
            ("export A=1\n\\rm f", "Remove f"),
            ("rm -rf d", "Remove d, opaque"),
            ("cp -n a f", "Append f"),
            ("chmod -x f", "Edit f"),
            ("curl -sSLo f localhost; sort -o g a; sort -o h h", "Capture f, Capture g, Edit h"),
            ("npx prettier --write a.ts", "Edit a.ts"),
            ("black a.py src", "Edit a.py, opaque"),
        ],
    );
}

#[test]
fn replacing_a_file_from_its_own_content_is_an_edit() {
    table(
        writes,
        &[
            ("jq .a f > tmp && mv tmp f", "Capture tmp, Edit f, Remove tmp"),
            ("{ echo x; cat f; } > t; cat t > f", "Replace t, Edit f"),
            ("echo \"x $(cat f)\" > f", "Edit f"),
            ("sort < f | sponge f", "Edit f"),
            ("echo f > t && mv t f", "Replace t, Replace f, Remove t"),
            ("cp f f.bak && echo x > f", "Replace f.bak, Replace f"),
        ],
    );
}

#[test]
fn paths_follow_cd_and_expansions_are_unknown() {
    table(
        writes,
        &[
            ("cd a/b && echo > ../f; cd - && echo > g", "Replace a/f, Replace g"),
            ("(cd a); cd b | cat; echo > f", "Replace f"),
            ("pushd a; popd; echo > f", "Replace f"),
            ("cd \"$X\"; echo > f; echo > /p/g", "Replace g, opaque"),
        ],
    );
    each(
        writes,
        "opaque",
        "echo > $f\nrm *.o\nrm a{1,2}\necho > ~/f\ncd; rm f\nif x; then cd a; fi; rm f\nenv -C a rm f",
    );
    assert_eq!(run("cp x/a b dir").writes[0].inside, [Path::new("a"), Path::new("b")]);
}

#[test]
fn a_process_left_behind_is_noticed() {
    assert!(run("nohup npm start > log 2>&1 &").detaches && run("(serve &) ; ls").detaches);
    assert!(!run("a && b &> log").detaches && !run("a & b & wait").detaches);
}

#[test]
fn a_check_has_one_name_however_it_is_spelled() {
    each(
        checks,
        "pytest",
        "pytest\npython3.12 -m pytest -xvs --tb short\nuv run --with x pytest -q .\nCI=1 timeout 60 .venv/bin/pytest -n 4 2>&1 | tail\nbash -lc 'poetry run pytest'\ncoverage run -m pytest",
    );
    each(
        checks,
        "npm test",
        "npm test\nnpm run -s test\npnpm test\nyarn run test\nbun run test\nnpm t -- --runInBand",
    );
    each(checks, "run_tests.sh", "./run_tests.sh\nbash -e run_tests.sh\n/p/run_tests.sh");
    table(
        checks,
        &[
            (
                "cd api && cargo +nightly test -q -p x foo -- --nocapture",
                "cargo test <foo> <--toolchain=nightly> <-p=x> in api",
            ),
            ("cargo fmt --check && cargo nextest run", "cargo fmt <--check>, cargo nextest"),
            ("go test -v -count=1 ./...; go vet", "go test, go vet <.>"),
            (
                "make -j 4; make -j clean test; make -C sub check",
                "make, make test, make check <-C=sub>",
            ),
            ("./gradlew :app:test; mvn -q clean verify", "gradle :app:test, mvn verify"),
            (
                "pnpm exec vitest run a.ts; npx -y tsc@5 --noEmit; node --test",
                "vitest <a.ts>, tsc, node --test",
            ),
            ("python3 test_x.py; node x.test.js; .ci/run", "test_x.py, x.test.js, .ci/run"),
            ("python manage.py test; bundle exec rspec /p/spec/", "manage.py test, rspec <spec>"),
        ],
    );
    each(
        checks,
        "",
        "grep test x\ncat test_x.py\ntest -f x\nnpm ci\nnpm install jest\nmake clean\nmake -n test\ncargo fmt\npytest --co\npython -c 'import test'\npython latest.py\npython generate_test_data.py\nnpm run test:watch\ncd /tmp && pytest\necho pytest\ngit checkout test\nbash -c 'ls test'",
    );
    assert_eq!(
        &*run("A=1 pytest -k 'a or b' 2>&1 >log | tail").checks[0].command,
        "A=1 pytest -k 'a or b'"
    );
}

#[test]
fn the_exit_code_decides_only_when_nothing_hides_it() {
    let decides = |command: &str| {
        let check = run(command).checks.into_iter().find(|check| &*check.runner == "pytest");
        check.map_or("missing".into(), |check| {
            format!("{} {}", check.success_decides, check.failure_decides)
        })
    };
    each(
        decides,
        "true true",
        "pytest\npytest;\ncd a && export A=1 && pytest > log 2>&1\nls; pytest\n(cd a && pytest)\nset -o pipefail; pytest | tee log\nbash -o pipefail -c 'pytest | tail'\npytest && echo ok\npytest || exit 1\nset -e; pytest; echo ok\ntime pytest",
    );
    each(
        decides,
        "true false",
        "make && pytest\npytest && git commit\nset -eo pipefail; pytest | grep x\nset -e; make; pytest\npytest || { echo no; exit 1; }; make",
    );
    each(decides, "false true", "ls || pytest");
    each(
        decides,
        "false false",
        "pytest | tail\ncd a && pytest 2>&1 | tail\npytest; echo $?\npytest || true\npytest &\n! pytest\necho $(pytest)\nif pytest; then ls; fi\npytest && echo a || echo b\nbash -c pytest | cat\npytest || exit 0\nset -e; pytest && ls; ls",
    );
}

#[test]
fn only_the_same_or_a_wider_check_covers() {
    let relation = |pair: &str| {
        let (a, b) = pair.split_once(" ~ ").unwrap();
        let (a, b) = (&run(a).checks[0], &run(b).checks[0]);
        format!("{} {}", a.covers(b), b.covers(a))
    };
    each(
        relation,
        "true true",
        "pytest -q a/ b ~ python -m pytest b ./a\ncargo clippy ~ cargo clippy -q",
    );
    each(
        relation,
        "true false",
        "pytest ~ pytest tests/a.py::t
        pytest tests ~ pytest tests/a.py -k x
        pytest a.py ~ pytest 'a.py::t[x=1]'
        pytest a b ~ pytest a
        cargo test ~ cargo test --lib foo
        cargo test -p a -p b ~ cargo test -p a --test x
        cargo test --workspace ~ cargo test
        cargo clippy --all-targets -- -D warnings ~ cargo clippy
        go test ./... ~ go test
        go test ./a/... ~ go test ./a/b -run X
        npm test ~ npm test -- -t x
        python -m unittest a ~ python -m unittest a.B.test_c",
    );
    each(
        relation,
        "false false",
        "pytest ~ cd a; pytest
        pytest tests ~ pytest tests2
        pytest -k a ~ pytest -k b
        cargo test ~ cargo test --release
        cargo test ~ cargo test --no-run
        cargo test ~ cargo test -- --ignored
        cargo test ~ RUSTFLAGS=-O cargo test
        go test ./a ~ go test ./a/b
        make ~ make test
        make test ~ make test DEBUG=1
        npm test ~ npm --prefix web test",
    );
}

#[test]
fn input_past_a_limit_is_an_opaque_step() {
    let nested =
        |open: &str, close: &str| format!("{}ls{}", open.repeat(20_000), close.repeat(20_000));
    let hostile = [
        nested("( ", " )"),
        nested("echo $(", ")"),
        nested("{ ", "; }"),
        nested("ls && ", ""),
        nested("ls | ", ""),
        nested("env ", ""),
        nested("\"${a:-", ""),
    ];
    for command in &hostile {
        assert_eq!(effect(command), "Step opaque", "{}", &command[..20]);
    }
    let file = |lines| format!("cat > f <<'EOF'\n{}EOF", "a line of text\n".repeat(lines));
    assert_eq!(writes(&file(20_000)), "Replace f");
    assert_eq!(writes(&file(100_000)), "Replace f, opaque");
}

#[test]
fn unclosed_here_documents_are_opaque() {
    for length in 1000..1030 {
        assert!(run(&format!("cat <<{}\nx", "A".repeat(length))).opaque);
    }
    for delimiter in ["A", "AB", "ABC", "ABCD", "ABCDE", "ABCDEFG"] {
        assert!(run(&format!("cat <<{delimiter} | ").repeat(300)).opaque);
    }
}

const SAMPLE: &str = "cd é && A=\"$(cat 'a')\" bash -c 'make -j2 | tee l' 2>&1 || { sed -i.b s/a/b/ f; exit 1; }\nfor x in {1..3}; do cat <<E >\"$x\" &\n${y:-😀}\nE\ndone";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(crate::testing::cases(256)) })]

    #[test]
    fn a_mutated_command_is_judged_consistently(at in 0..SAMPLE.len(), noise in "[ -~\n\u{0}é\u{10ffff}]{0,6}") {
        let (start, end) = SAMPLE.split_at(SAMPLE.floor_char_boundary(at));
        assert_consistent(&format!("{start}{noise}{end}"));
    }
}

#[test]
fn a_command_cut_anywhere_is_judged_consistently() {
    SAMPLE.char_indices().for_each(|(at, _)| assert_consistent(&SAMPLE[..at]));
}

fn assert_consistent(text: &str) {
    let command = run(text);
    assert!(
        command.effect == Effect::Step || (!command.opaque && command.writes.is_empty()),
        "{text}"
    );
    assert!(command.writes.iter().all(|target| target.path.is_absolute()), "{text}");
}
