//! `doctor`.

use std::process::ExitCode;

use console::style;
use rethread::model::error::Result;
use rethread::phrase;
use rethread::setup::{self, Health};
use rethread::workspace::Workspace;

use super::terminal::Terminal;

pub fn run(workspace: &Workspace, terminal: &Terminal) -> Result<ExitCode> {
    let checkup = setup::doctor(workspace)?;
    terminal.report(&checkup, || {
        for check in &checkup.checks {
            let mark = match check.health {
                Health::Fine => style("✓").green(),
                Health::Note => style("·").dim(),
                Health::Problem => style("✗").red().bold(),
            };
            let message = terminal.words(check.message.clone());
            terminal.line(terminal.wrapped(&format!("{mark} {message}"), "  "));
            // The fix is not wrapped, so that a command in it can be copied.
            check
                .fix
                .iter()
                .for_each(|fix| terminal.line(format!("  {}", terminal.words(fix.clone()))));
        }
        let count = checkup.checks.iter().filter(|it| it.health == Health::Problem).count();
        terminal.say(match count {
            0 => phrase!("\nAll is well.", "\nEstá tudo certo."),
            _ => phrase!("\n{count} problem(s) found.", "\n{count} problema(s) encontrado(s)."),
        });
    });
    Ok(if checkup.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
