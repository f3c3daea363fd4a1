//! `list`, and the table of tasks that `status` also prints.

use console::{Alignment, measure_text_width, pad_str, style};
use rethread::find::Listing;
use rethread::load::{self, Board, Scope};
use rethread::model::capsule::Capsule;
use rethread::model::error::Result;
use rethread::model::status::State;
use rethread::model::time::ago;
use rethread::phrase;
use rethread::system::threads;
use rethread::workspace::Workspace;

use super::terminal::{Terminal, fitted};
use super::{board_until_exit, vocabulary};

pub fn run(workspace: &Workspace, terminal: &Terminal, scope: Scope) -> Result<()> {
    let board = board_until_exit(workspace)?;
    let capsules = load::in_scope(workspace, &board, scope);
    report(terminal, &board, &capsules, || {
        terminal.problems(&board.problems);
        if capsules.is_empty() {
            terminal.say(phrase!("No tasks.", "Nenhuma tarefa."));
        } else {
            table(terminal, &board, &capsules);
        }
    });
    Ok(())
}

/// The listing costs more than the table, so it is made only for JSON.
pub fn report(terminal: &Terminal, board: &Board, capsules: &[&Capsule], show: impl FnOnce()) {
    terminal.report(&terminal.json.then(|| Listing::of(board, capsules)), show);
}

pub fn table(terminal: &Terminal, board: &Board, capsules: &[&Capsule]) {
    let rows = threads::map(capsules, |capsule| {
        let when = capsule
            .last_at()
            .map(|at| terminal.words(ago(board.now.since(at))))
            .unwrap_or_default();
        let state = capsule.state();
        let cells = [capsule.id().to_string(), terminal.words(vocabulary::state(state)), when];
        (cells, state, capsule.objective().map_or("", |it| it))
    });
    let widths = [0, 1, 2].map(|column| {
        rows.iter().map(|(row, ..)| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let room = terminal.width().saturating_sub(widths.iter().sum::<usize>() + 7).max(20);
    let line = |(row, standing, objective): &([String; 3], State, &str)| {
        let [id, state, when] =
            [0, 1, 2].map(|column| pad_str(&row[column], widths[column], Alignment::Left, None));
        let state = if standing.is_unfinished() { style(state).yellow() } else { style(state) };
        format!("{}  {state}  {}  {}", style(id).bold(), style(when).dim(), fitted(objective, room))
    };
    terminal.line(threads::map(&rows, line).join("\n"));
}
