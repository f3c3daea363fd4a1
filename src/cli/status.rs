//! `status`.

use rethread::load::{self, Board, Scope};
use rethread::model::capsule::Capsule;
use rethread::model::error::Result;
use rethread::phrase;
use rethread::workspace::Workspace;

use super::board_until_exit;
use super::list::{report, table};
use super::terminal::Terminal;

pub fn run(workspace: &Workspace, terminal: &Terminal) -> Result<()> {
    let board = board_until_exit(workspace)?;
    let capsules = load::in_scope(workspace, &board, Scope::Current);
    report(terminal, &board, &capsules, || show(terminal, &board, &capsules));
    Ok(())
}

pub fn show(terminal: &Terminal, board: &Board, capsules: &[&Capsule]) {
    terminal.problems(&board.problems);
    let Some((first, others)) = capsules.split_first() else {
        if !board.has_unreadable_state() {
            terminal.say(phrase!(
                "There is no unfinished work here.",
                "Não há trabalho inacabado aqui."
            ));
        }
        return;
    };
    terminal.summary(first, board.now);
    if !others.is_empty() {
        terminal.heading(phrase!("Also:", "Também:"));
        table(terminal, board, others);
    }
}
