//! `search`.

use console::{Alignment, measure_text_width, pad_str, style};
use rethread::find::{self, Hit};
use rethread::model::error::Result;
use rethread::phrase;
use rethread::workspace::Workspace;

use super::args::Coverage;
use super::board_until_exit;
use super::table::short_path;
use super::terminal::{Terminal, local_time};
use super::vocabulary;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to look for, in any letter case; it is plain text, never a pattern
    #[arg(allow_hyphen_values = true)]
    word: String,
    /// More words that must be there, in any order
    words: Vec<String>,
    /// Show at most N hits
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    coverage: Coverage,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let Arguments { word, words, limit, coverage } = arguments;
    let text = [std::slice::from_ref(word), words].concat().join(" ");
    let projects = coverage.projects(workspace);
    let found = match &projects {
        Some(projects) => projects.search(&text, *limit)?,
        None => find::search(&workspace.store, &*board_until_exit(workspace)?, &text, *limit)?,
    };
    terminal.report(&found, || {
        terminal.problems(&found.problems);
        let kind = |hit: &Hit| terminal.words(vocabulary::entry(hit.kind));
        let widest = |cell: &dyn Fn(&Hit) -> String| {
            found.hits.iter().map(|hit| measure_text_width(&cell(hit))).max().unwrap_or(0)
        };
        let (id_width, kind_width) = (widest(&|hit| hit.task.to_string()), widest(&kind));
        let project = |hit: &Hit| match projects {
            Some(_) => short_path(&hit.project, workspace.env.home().as_deref()) + "  ",
            None => String::new(),
        };
        let project_width = widest(&project);
        for hit in &found.hits {
            terminal.line(format!(
                "{}  {}  {}{}  {}",
                style(pad_str(hit.task.as_str(), id_width, Alignment::Left, None)).bold(),
                style(local_time(hit.at, "%F %R")).dim(),
                pad_str(&project(hit), project_width, Alignment::Left, None),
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
