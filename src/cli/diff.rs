//! `diff`: what a task has changed.

use console::{Alignment, measure_text_width, pad_str, style};
use rethread::load::{self, FileDiff};
use rethread::model::error::Result;
use rethread::model::file_history::Ownership;
use rethread::phrase;
use rethread::resume::output::Changes;
use rethread::workspace::Workspace;

use super::board_until_exit;
use super::terminal::{Terminal, fitted, printable};
use super::vocabulary;

pub fn run(workspace: &Workspace, terminal: &Terminal, name: Option<&str>) -> Result<()> {
    let board = board_until_exit(workspace)?;
    let capsule = load::select(workspace, &board, name)?;
    let drift = load::ground(workspace, &board, &capsule);
    let diffs = load::diff(workspace, &capsule, &drift);
    terminal.report(&Changes { task: capsule.id(), files: &diffs, drift: &drift }, || {
        if diffs.is_empty() {
            terminal.say(phrase!(
                "The task has changed no file.",
                "A tarefa não alterou nenhum arquivo."
            ));
        }
        stat(terminal, &diffs);
        for patch in diffs.iter().filter_map(|diff| diff.patch.as_deref()) {
            let coloured = |line: &str| match line.as_bytes().first() {
                Some(b'+') => style(line).green().to_string(),
                Some(b'-') => style(line).red().to_string(),
                Some(b'@') => style(line).cyan().to_string(),
                _ => line.to_owned(),
            };
            terminal.line(format!(
                "\n{}",
                printable(patch).lines().map(coloured).collect::<Vec<_>>().join("\n")
            ));
        }
        terminal.drift(&drift);
    });
    Ok(())
}

pub fn stat(terminal: &Terminal, diffs: &[FileDiff]) {
    let paths: Vec<_> = diffs
        .iter()
        .map(|diff| fitted(&diff.path, terminal.width().saturating_sub(20).max(10)))
        .collect();
    let width = paths
        .iter()
        .map(|path| measure_text_width(path))
        .max()
        .unwrap_or(0)
        .min(terminal.width() / 2);
    for (diff, path) in diffs.iter().zip(&paths) {
        let counts = match diff.patch {
            Some(_) => format!(
                "{} {}",
                style(format!("+{}", diff.added)).green(),
                style(format!("-{}", diff.removed)).red()
            ),
            None => terminal.words(phrase!("not shown", "não exibido")),
        };
        let doubt = (diff.ownership == Ownership::Uncertain)
            .then(|| phrase!("perhaps not the task's", "talvez não seja da tarefa"));
        let note = vocabulary::file_state(diff.state)
            .or(doubt)
            .map(|note| format!("  ({})", terminal.words(note)));
        let (path, note) = (pad_str(path, width, Alignment::Left, None), note.unwrap_or_default());
        terminal
            .line(terminal.wrapped(&format!("  {path}  {counts}{}", style(note).dim()), "    "));
    }
}
