//! Tasks as a table, with a line for each.

use std::borrow::Cow;
use std::io::{self, IsTerminal};
use std::path::Path;

use console::{measure_text_width, style};
use rethread::find::{Folder, Row};
use rethread::model::text::one_line;
use rethread::phrase;
use rethread::system::env::Env;
use rethread::system::{self, threads};

use super::terminal::{Terminal, fitted, local_time};
use super::vocabulary;

const GAP: &str = "  ";
const PROJECT: usize = 3;
const BRANCH: usize = 4;
/// The fewest columns that a project or a branch is cut to.
const NARROWEST: usize = 6;
/// How many columns a title gets in a pipe, where no other cell is cut.
const PIPED_TITLE: usize = 100;

/// The columns are id, state, date, project, branch, host and title. An empty one is left out.
pub fn print(terminal: &Terminal, rows: &[Row], shows_projects: bool) {
    let (today, home) = (local_time(system::now(), "%F"), Env::current().home());
    let cells = threads::map(rows, |row| -> [Cow<str>; 6] {
        let date = row.at.map(|at| match local_time(at, "%F") {
            day if day == today => local_time(at, "%R"),
            day => day,
        });
        let project = shows_projects.then(|| short_path(&row.project, home.as_deref()));
        [
            row.id.as_str().into(),
            terminal.words(vocabulary::state(row.state)).into(),
            date.unwrap_or_default().into(),
            project.unwrap_or_default().into(),
            row.branch.as_deref().unwrap_or_default().into(),
            row.host.as_deref().unwrap_or_default().into(),
        ]
    });
    let mut widths: [usize; 6] = std::array::from_fn(|column| {
        cells.iter().map(|row| width_of(&row[column])).max().unwrap_or(0)
    });
    let mut room = PIPED_TITLE;
    if io::stdout().is_terminal() {
        let taken = |widths: &[usize]| -> usize {
            widths.iter().filter(|it| **it > 0).map(|it| it + GAP.len()).sum()
        };
        let left = |widths: &[usize]| terminal.width().saturating_sub(taken(widths) + 1);
        let fixed = [&widths[..PROJECT], &widths[BRANCH + 1..]].concat();
        let share = (left(&fixed) / 4).max(NARROWEST);
        for column in [BRANCH, PROJECT] {
            widths[column] = widths[column].min(share);
        }
        room = left(&widths).max(2 * NARROWEST);
    }
    let line = |(row, cells): &(&Row, [Cow<str>; 6])| {
        let mut line = String::new();
        for (column, (cell, &width)) in cells.iter().zip(&widths).enumerate() {
            let cell = match column {
                _ if width == 0 => continue,
                PROJECT => end_of(cell, width),
                _ => start_of(cell, width),
            };
            let styled = match column {
                0 => style(&cell).bold(),
                1 if row.state.is_unfinished() => style(&cell).yellow(),
                1 | PROJECT => style(&cell),
                _ => style(&cell).dim(),
            };
            line += &styled.to_string();
            line.extend(std::iter::repeat_n(' ', width.saturating_sub(width_of(&cell))));
            line += GAP;
        }
        line + &start_of(&marked_title(terminal, row), room)
    };
    let rows: Vec<_> = rows.iter().zip(cells).collect();
    terminal.line(threads::map(&rows, line).join("\n"));
}

/// `path` on one line that is safe to print, with `~` for the home folder.
pub fn short_path(path: &str, home: Option<&Path>) -> String {
    let under_home = home.and_then(|home| Path::new(path).strip_prefix(home).ok());
    let short = under_home.map(|rest| format!("~/{}", rest.display()));
    one_line(short.as_deref().unwrap_or(path), usize::MAX)
}

fn marked_title<'a>(terminal: &Terminal, row: &'a Row) -> Cow<'a, str> {
    let mark = match row.folder {
        Folder::Present => return row.title.as_str().into(),
        Folder::Missing => phrase!("[folder missing]", "[pasta ausente]"),
        Folder::Unreadable => phrase!("[folder unreadable]", "[pasta ilegível]"),
    };
    format!("{} {}", terminal.words(mark), row.title).into()
}

/// The cells hold no control character, so each ASCII byte takes a column.
fn width_of(cell: &str) -> usize {
    if cell.is_ascii() { cell.len() } else { measure_text_width(cell) }
}

fn start_of(cell: &str, width: usize) -> Cow<'_, str> {
    if width_of(cell) <= width { cell.into() } else { fitted(cell, width).into() }
}

/// The end of a path tells more than its start.
fn end_of(cell: &str, width: usize) -> Cow<'_, str> {
    if width_of(cell) <= width {
        return cell.into();
    }
    let ends = cell.char_indices().rev().map(|(at, _)| &cell[at..]);
    format!("…{}", ends.take_while(|end| width_of(end) < width).last().unwrap_or_default()).into()
}
