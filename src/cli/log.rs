//! `log`: a task's history.

use console::{Alignment, measure_text_width, pad_str, style};
use rethread::load::{Entry, EntryKind};
use rethread::model::error::Result;
use rethread::model::event::Outcome;
use rethread::resume::output::Log;
use rethread::system::threads;
use rethread::workspace::Workspace;
use rethread::{load, phrase};

use super::board_until_exit;
use super::terminal::{Terminal, fitted, local_time, printable};
use super::vocabulary;

pub fn run(workspace: &Workspace, terminal: &Terminal, name: Option<&str>) -> Result<()> {
    let board = board_until_exit(workspace)?;
    let capsule = load::select(workspace, &board, name)?;
    let entries = load::timeline(&workspace.store, &board, &capsule)?;
    terminal.report(&Log { task: capsule.id(), events: &entries }, || {
        terminal.field(
            phrase!("Task {}:", "Tarefa {}:", capsule.id()),
            capsule.objective().map_or("", |it| it),
        );
        let in_full = |entry: &Entry| {
            let mut text = format!("{}{}\n", ending(terminal, entry), entry.text);
            if !entry.files.is_empty() {
                let files =
                    Vec::from_iter(entry.files.iter().map(|path| fitted(path, 200))).join(", ");
                text += &terminal.words(phrase!("changed: {files}", "alterou: {files}"));
                text += "\n";
            }
            text += &entry.detail;
            // Recorded lines are indented, so that none can pose as an entry.
            format!(
                "{} {}",
                lead(terminal, entry, "%F %T"),
                printable(text.trim_end()).replace('\n', "\n    ")
            )
        };
        for chunk in entries.chunks(8192) {
            terminal.line(threads::map(chunk, in_full).join("\n"));
        }
        let files: Vec<_> =
            capsule.task.files.keys().map(|path| format!("  {}", fitted(path, 400))).collect();
        if !files.is_empty() {
            terminal.heading(phrase!("Files:", "Arquivos:"));
            terminal.line(files.join("\n"));
        }
    });
    Ok(())
}

/// An entry on one line.
pub fn row(terminal: &Terminal, entry: &Entry) {
    let lead = format!("  {} {}", lead(terminal, entry, "%R"), ending(terminal, entry));
    let room = terminal.width().saturating_sub(measure_text_width(&lead) + 1);
    match room {
        12.. => terminal.line(format!("{lead}{}", fitted(&entry.text, room))),
        _ => terminal.line(format!("{lead}\n    {}", fitted(&entry.text, terminal.width() - 5))),
    }
}

fn lead(terminal: &Terminal, entry: &Entry, time_format: &str) -> String {
    let number =
        entry.request.or(entry.step).map(|number| format!(" #{number}")).unwrap_or_default();
    let kind =
        if entry.step.is_some() { phrase!("step", "passo") } else { vocabulary::entry(entry.kind) };
    let kind = terminal.words(kind) + &number;
    let kind = style(pad_str(&kind, 10, Alignment::Left, None));
    let kind = match entry.kind {
        EntryKind::User | EntryKind::Answer => kind.cyan(),
        EntryKind::Crash | EntryKind::Limit | EntryKind::Error | EntryKind::Guarded => {
            kind.yellow()
        }
        _ => kind,
    };
    format!("{} {kind}", style(local_time(entry.at, time_format)).dim())
}

/// How a call ended, unless it simply worked.
fn ending(terminal: &Terminal, entry: &Entry) -> String {
    let ending = match (entry.outcome, entry.exit) {
        (_, Some(code @ 1..)) => phrase!("exit {code}", "saída {code}"),
        (None, _) if entry.kind == EntryKind::Call => phrase!("no result", "sem resultado"),
        (Some(Outcome::Failed), _) => phrase!("failed", "falhou"),
        (Some(Outcome::Backgrounded), _) => phrase!("in the background", "em segundo plano"),
        (Some(Outcome::Denied), _) => phrase!("denied", "negada"),
        (Some(Outcome::Rejected), _) => phrase!("rejected", "rejeitada"),
        (Some(Outcome::Stopped), _) => phrase!("stopped", "parada"),
        _ => return String::new(),
    };
    format!("({}) ", terminal.words(ending))
}
