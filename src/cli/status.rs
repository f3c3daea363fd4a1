//! `status`.

use rethread::find::{Filter, Projects, Row};
use rethread::load::{self, Board, Scope};
use rethread::model::capsule::Capsule;
use rethread::model::error::Result;
use rethread::workspace::Workspace;
use rethread::{phrase, write};

use super::args::Coverage;
use super::list::{report, report_all};
use super::table;
use super::terminal::Terminal;

pub fn run(workspace: &Workspace, terminal: &Terminal, coverage: &Coverage) -> Result<()> {
    if let Some(projects) = coverage.projects(workspace) {
        of_all(terminal, &projects);
        return Ok(());
    }
    let board = write::recent_board(workspace)?;
    let capsules = load::in_scope(workspace, &board, Scope::Current);
    report(terminal, &board, &capsules, || show(terminal, &board, &capsules));
    Ok(())
}

pub fn of_all(terminal: &Terminal, projects: &Projects) {
    report_all(terminal, projects, Scope::Current, &Filter::default(), |rows| {
        if rows.is_empty() {
            return terminal.say(phrase!(
                "There is no unfinished work in any project.",
                "Não há trabalho inacabado em nenhum projeto."
            ));
        }
        table::print(terminal, rows, true);
        terminal.say(phrase!(
            "\nTo take one up: rethread -C PROJECT resume ID",
            "\nPara retomar uma: rethread -C PROJETO resume ID"
        ));
    });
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
        table::print(terminal, &Vec::from_iter(others.iter().copied().map(Row::of)), false);
    }
}
