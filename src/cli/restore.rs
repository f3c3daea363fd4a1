//! `restore`.

use std::path::PathBuf;

use rethread::actions;
use rethread::model::error::Result;
use rethread::phrase;
use rethread::resume::output::Restored;
use rethread::workspace::Workspace;

use super::terminal::{Terminal, local_time};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to bring back
    path: PathBuf,
    /// List its kept versions, and change nothing
    #[arg(long)]
    list: bool,
    /// Which of the listed versions
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "list")]
    number: usize,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let path = arguments.path.display().to_string();
    if arguments.list {
        let versions = actions::kept_versions(workspace, &arguments.path)?;
        terminal.report(&Restored::Listed { path: &path, versions: &versions }, || {
            terminal.say(phrase!(
                "{} kept version(s) of {path}",
                "{} versão(ões) guardada(s) de {path}",
                versions.len()
            ));
            for (number, kept) in (1..).zip(&versions) {
                terminal.line(format!(
                    "  {number}  {}  {} bytes",
                    local_time(kept.at, "%F %T"),
                    kept.bytes
                ));
            }
        });
        return Ok(());
    }
    let kept = actions::restore(workspace, &arguments.path, arguments.number)?;
    terminal.report(&Restored::One { path: &path, restored: &kept }, || {
        terminal.say(phrase!(
            "Restored {path} as it was at {}. `rethread undo` takes this back.",
            "{path} foi restaurado como estava em {}. `rethread undo` desfaz isto.",
            local_time(kept.at, "%F %T")
        ));
    });
    Ok(())
}
