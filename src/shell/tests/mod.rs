//! Tables of inputs and what each must give.

mod commands;
mod output;
mod powershell;

/// Compares every row before failing, to show all that differ.
#[track_caller]
fn table(describe: impl Fn(&str) -> String, rows: &[(&str, &str)]) {
    let found = rows.iter().map(|(input, expected)| (input, expected, describe(input)));
    let wrong: Vec<_> = found
        .filter(|(_, expected, got)| *expected != got)
        .map(|(input, expected, got)| format!("{input:?}: {got:?}, not {expected:?}"))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[track_caller]
fn each(describe: impl Fn(&str) -> String, expected: &str, commands: &str) {
    table(describe, &commands.lines().map(|line| (line.trim(), expected)).collect::<Vec<_>>());
}
