//! `init`.

use std::path::Path;

use rethread::model::error::Result;
use rethread::model::text::Text;
use rethread::phrase;
use rethread::resume::output::{Rewired, RewiredHost};
use rethread::setup::{self, HostWiring, WiringRequest};
use rethread::system::files::FileEdit;
use rethread::workspace::Workspace;

use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this agent CLI; repeatable. By default, all that are installed
    #[arg(long, value_name = "HOST")]
    host: Vec<String>,
    /// In your user settings, for all your projects
    #[arg(long)]
    user: bool,
    /// Show the changes, and make none
    #[arg(long)]
    pub dry_run: bool,
}

impl Arguments {
    pub fn request(&self) -> WiringRequest {
        WiringRequest { hosts: self.host.clone(), user_wide: self.user }
    }
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let plan = setup::plan_wiring(workspace, &arguments.request())?;
    if !arguments.dry_run {
        setup::wire(workspace, &plan, &arguments.request())?;
    }
    let notes = setup::notes_on_wiring(&workspace.env)?;
    terminal.report(&report(&plan, arguments), || {
        for wiring in &plan {
            let host = wiring.host.title();
            terminal.say(match (wiring.edits.is_empty(), arguments.dry_run) {
                (true, _) => phrase!("{host} is already wired.", "{host} já está conectado."),
                (false, true) => phrase!("Would wire {host}:", "Conectaria {host}:"),
                (false, false) => phrase!("Wired {host}:", "{host} conectado:"),
            });
            wiring.edits.iter().for_each(|edit| show(&workspace.repo.root, terminal, edit, arguments.dry_run));
            wiring.steps_left.iter().for_each(|step| terminal.say(phrase!("  Left for you:", "  Falta você fazer:").then(step)));
        }
        notes.into_iter().for_each(|note| terminal.say(note));
        if !arguments.dry_run {
            terminal.say(phrase!(
                "\nNew sessions are recorded. If one is cut off, open another and say \"continue\".",
                "\nAs novas sessões são registradas. Se uma for interrompida, abra outra e diga \"continue\"."
            ));
        }
    });
    Ok(())
}

pub fn report<'a>(plan: &'a [HostWiring], arguments: &Arguments) -> Rewired<'a> {
    let host = |wiring: &'a HostWiring| RewiredHost {
        host: wiring.host.name(),
        files: wiring.edits.iter().map(|edit| edit.path.to_string_lossy().into_owned()).collect(),
        steps_left: &wiring.steps_left,
    };
    Rewired { dry_run: arguments.dry_run, hosts: plan.iter().map(host).collect() }
}

pub fn show(root: &Path, terminal: &Terminal, edit: &FileEdit, with_diff: bool) {
    terminal.text(&format!("  {}", edit.path.strip_prefix(root).unwrap_or(&edit.path).display()));
    if with_diff {
        let old = std::fs::read_to_string(&edit.path).unwrap_or_default();
        let new = String::from_utf8_lossy(edit.content.as_deref().unwrap_or_default());
        // Settings files hold keys, and a diff shows the lines around ours.
        terminal.text(&Text::user(&rethread::load::patch(&old, &new)));
    }
}
