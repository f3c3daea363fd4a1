//! The door for people and scripts, with a file per command.
//!
//! `args` declares the commands, and `menu` is bare `rethread`. All output goes through `terminal`,
//! and all questions through `ask`. `screens` and `vocabulary` put the library's values into words.

mod approve;
mod args;
mod ask;
mod choices;
mod demo;
mod diff;
mod doctor;
mod done;
mod forget;
mod gc;
mod help;
mod init;
mod list;
mod log;
mod menu;
mod picker;
mod progress;
mod restore;
mod resume;
mod run;
mod save;
mod screens;
mod search;
mod show;
mod status;
mod sync;
mod table;
mod terminal;
mod undo;
mod uninstall;
mod vocabulary;

use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

use crate::hook::chores;
use args::{Arguments, Command};
use clap::CommandFactory;
use resume::Chosen;
use rethread::load::Board;
use rethread::model::error::{AtPath, Error, ErrorKind, Result};
use rethread::model::id::JournalId;
use rethread::model::time::Time;
use rethread::system::env::Env;
use rethread::system::executable::HookCopy;
use rethread::workspace::Workspace;
use rethread::{actions, find, phrase, write};
use terminal::Terminal;

pub fn run() -> ExitCode {
    let env = Env::current();
    update_hook_copy(&env);
    let arguments = help::parse(env.language());
    let terminal = Terminal::new(&arguments.common, &env);
    if !matches!(arguments.command, Some(Command::Doctor)) {
        for mistake in &env.preferences().mistakes {
            terminal.remark(phrase!("warning:", "aviso:").then(&mistake.message));
        }
    }
    // Hooks never wait for the user's cache, and wiring leaves nothing behind in it.
    let is_unnoted = matches!(
        arguments.command,
        Some(Command::Hook { .. } | Command::Settle { .. } | Command::Look(_))
            | Some(Command::Init(_) | Command::Uninstall(_) | Command::Doctor)
    );
    let folder = arguments.common.folder.clone();
    let outcome = dispatch(arguments, &terminal);
    if !is_unnoted {
        find::note_project(&folder, &env);
    }
    match outcome {
        Ok(code) => code,
        Err(error) => {
            terminal.fail(&error);
            ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
        }
    }
}

/// This comes before the arguments are parsed, so that `--version` does it too. A failure must not
/// stop the command, and `doctor` reports a copy that has stayed behind.
fn update_hook_copy(env: &Env) {
    let is_dry_run = std::env::args_os().any(|argument| argument == "--dry-run");
    if let Some(copy) = HookCopy::of(env).filter(|_| !is_dry_run) {
        copy.update().ok();
    }
}

fn dispatch(arguments: Arguments, terminal: &Terminal) -> Result<ExitCode> {
    let Arguments { all_projects, common, command } = arguments;
    if all_projects && command.is_some() {
        let message = phrase!(
            "--all-projects goes alone, or after `status`, `list` or `search`",
            "--all-projects vai sozinho, ou depois de `status`, `list` ou `search`"
        );
        return Err(Error::new(ErrorKind::Usage, message));
    }
    let workspace = || Workspace::open(&common.folder, Env::current()).map(progress::shown);
    let resume = |choice, arguments| resume::run(&workspace()?, terminal, choice, &arguments);
    match command {
        None => menu::run(&workspace()?, terminal, all_projects)?,
        Some(Command::Init(arguments)) => init::run(&workspace()?, terminal, &arguments)?,
        Some(Command::Uninstall(arguments)) => uninstall::run(&workspace()?, terminal, &arguments)?,
        Some(Command::Doctor) => return doctor::run(&workspace()?, terminal),
        Some(Command::Status(coverage)) => status::run(&workspace()?, terminal, &coverage)?,
        Some(Command::List(arguments)) => list::run(&workspace()?, terminal, arguments)?,
        Some(Command::Show(arguments)) => show::run(&workspace()?, terminal, &arguments)?,
        Some(Command::Log(task)) => log::run(&workspace()?, terminal, task.id.as_deref())?,
        Some(Command::Diff(task)) => diff::run(&workspace()?, terminal, task.id.as_deref())?,
        Some(Command::Search(arguments)) => search::run(&workspace()?, terminal, &arguments)?,
        Some(Command::Save(arguments)) => save::run(&workspace()?, terminal, *arguments)?,
        Some(Command::Resume { choice, arguments }) => resume(choice, arguments)?,
        Some(Command::Review(task)) => {
            resume(Some(Chosen::Review), resume::Arguments { task, ..Default::default() })?
        }
        Some(Command::Restart(arguments)) => resume(Some(Chosen::Restart), arguments)?,
        Some(Command::Discard { task, take_over }) => {
            let arguments = resume::Arguments { task, take_over, ..Default::default() };
            resume(Some(Chosen::Discard), arguments)?
        }
        Some(Command::Run(arguments)) => return run::run(&workspace()?, terminal, arguments),
        Some(Command::Approve(arguments)) => approve::run(&workspace()?, terminal, &arguments)?,
        Some(Command::Done(arguments)) => done::run(&workspace()?, terminal, arguments)?,
        Some(Command::Undo) => undo::run(&workspace()?, terminal)?,
        Some(Command::Restore(arguments)) => restore::run(&workspace()?, terminal, &arguments)?,
        Some(Command::Sync(arguments)) => sync::run(&workspace()?, terminal, arguments)?,
        Some(Command::Forget(arguments)) => forget::run(&workspace()?, terminal, &arguments)?,
        Some(Command::Gc(arguments)) => gc::run(&workspace()?, terminal, &arguments)?,
        Some(Command::Demo { as_agent: false }) => demo::run(terminal)?,
        Some(Command::Demo { as_agent: true }) => demo::play_agent()?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "rethread", &mut script);
            terminal.text(&String::from_utf8_lossy(&script));
        }
        Some(Command::Man { pages }) => {
            let pages = common.folder.join(pages);
            std::fs::create_dir_all(&pages)
                .and_then(|()| clap_mangen::generate_to(Arguments::command(), &pages))
                .at(&pages)?;
        }
        Some(Command::Hook { host, user, part }) => return Ok(crate::hook::run(&host, user, part)),
        Some(Command::Mcp) => crate::mcp::run(&common.folder)?,
        Some(Command::Settle { session, asked }) => {
            do_chore(&common.folder, &session, |it, session| {
                actions::settle(it, session, Time(asked))
            });
        }
        Some(Command::Look(arguments)) => {
            let session = arguments.session.clone();
            do_chore(&common.folder, &session, |it, session| chores::look(&it, session, arguments));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Loads the board and never frees it. The command exits soon, and freeing a large board would
/// delay that.
fn board_until_exit(workspace: &Workspace) -> Result<ManuallyDrop<Board>> {
    write::recovered_board(workspace).map(ManuallyDrop::new)
}

/// Nobody reads the output of a hook's chore, so its failure is kept as the hook's own would be.
fn do_chore(folder: &Path, session: &str, chore: impl FnOnce(Workspace, &JournalId) -> Result<()>) {
    let Some(session) = JournalId::parse(session) else { return };
    let folder = &std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    // Windows cannot remove a folder that a process is in, and the agent may want to.
    std::env::set_current_dir(std::env::temp_dir()).ok();
    if let Err(error) = Workspace::open(folder, Env::current()).and_then(|it| chore(it, &session)) {
        crate::hook::keep_fault(folder, Env::current(), &error.to_string());
    }
}
