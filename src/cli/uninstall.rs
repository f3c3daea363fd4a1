//! `uninstall`.

use rethread::model::error::Result;
use rethread::workspace::Workspace;
use rethread::{phrase, setup};

use super::init::{Arguments, report, show};
use super::terminal::Terminal;

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let plan = setup::plan_unwiring(workspace, &arguments.request())?;
    let mut note = setup::note_on_unwiring(&workspace.env, &plan);
    if !arguments.dry_run {
        setup::unwire(workspace, &plan, &arguments.request())?;
        note = setup::note_on_leftover(&workspace.env).or(note);
    }
    terminal.report(&report(&plan, arguments), || {
        for wiring in plan.iter().filter(|wiring| !wiring.edits.is_empty()) {
            let host = wiring.host.title();
            terminal.say(match arguments.dry_run {
                true => phrase!("Would unwire {host}:", "Desconectaria {host}:"),
                false => phrase!("Unwired {host}:", "{host} desconectado:"),
            });
            wiring
                .edits
                .iter()
                .for_each(|edit| show(&workspace.repo.root, terminal, edit, arguments.dry_run));
        }
        note.into_iter().for_each(|note| terminal.say(note));
        terminal.say(match plan.iter().all(|wiring| wiring.edits.is_empty()) {
            true => phrase!(
                "No settings of ours were found. Your tasks stay.",
                "Nenhuma configuração nossa foi encontrada. Suas tarefas permanecem."
            ),
            false => phrase!("Your tasks stay.", "Suas tarefas permanecem."),
        });
    });
    Ok(())
}
