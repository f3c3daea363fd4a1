//! `search`.

use console::{Alignment, measure_text_width, pad_str, style};
use rethread::find::{self, Hit};
use rethread::model::error::Result;
use rethread::phrase;
use rethread::workspace::Workspace;

use super::board_until_exit;
use super::terminal::{Terminal, local_time};
use super::vocabulary;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to look for, in any letter case; it is plain text, never a pattern
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Show at most N hits
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let board = board_until_exit(workspace)?;
    let found = find::search(&workspace.store, &board, &arguments.text, arguments.limit)?;
    terminal.report(&found, || {
        terminal.problems(&board.problems);
        let kind = |hit: &Hit| terminal.words(vocabulary::entry(hit.kind));
        let widest = |cell: &dyn Fn(&Hit) -> String| {
            found.hits.iter().map(|hit| measure_text_width(&cell(hit))).max().unwrap_or(0)
        };
        let (id_width, kind_width) = (widest(&|hit| hit.task.to_string()), widest(&kind));
        for hit in &found.hits {
            terminal.line(format!(
                "{}  {}  {}  {}",
                style(pad_str(hit.task.as_str(), id_width, Alignment::Left, None)).bold(),
                style(local_time(hit.at, "%F %R")).dim(),
                pad_str(&kind(hit), kind_width, Alignment::Left, None),
                hit.snippet
            ));
        }
        match (found.hits.len(), found.more) {
            (0, 0) => terminal.say(phrase!("Nothing found.", "Nada encontrado.")),
            (_, 0) => {}
            (shown, more) => terminal.say(phrase!(
                "… and {more} older; `--limit {}` shows them all.",
                "… e mais {more} anteriores; `--limit {}` mostra todos.",
                shown + more
            )),
        }
    });
    Ok(())
}
