//! The work that a hook leaves to processes of their own, so that the agent does not wait for it.

use std::path::Path;
use std::process::{Command, Stdio};

use rethread::model::error::{AtPath, Result};
use rethread::model::id::JournalId;
use rethread::model::time::Time;
use rethread::record::LookRequest;
use rethread::store::Chore;
use rethread::system::{lock, program};
use rethread::workspace::Workspace;
use rethread::{actions, record};

/// What `rethread look` is given.
#[derive(clap::Args)]
pub struct LookArguments {
    pub session: String,
    asked: i64,
    /// The call that is about to run, if one is.
    #[arg(long)]
    before: Option<String>,
    #[arg(long)]
    repo: Vec<String>,
}

pub fn start_settling(workspace: &Workspace, session: &JournalId, asked: Time) -> Result<()> {
    start(
        workspace,
        session,
        Chore::Settle,
        vec!["settle".into(), session.to_string(), asked.0.to_string()],
    )
}

/// Starts a look at the tree, and waits for it if `request` says so.
pub fn start_look(workspace: &Workspace, session: &JournalId, request: &LookRequest) -> Result<()> {
    let mut arguments = vec!["look".into(), session.to_string(), request.asked.0.to_string()];
    arguments.extend(request.before.iter().map(|call| format!("--before={call}")));
    arguments.extend(request.repos.iter().map(|repo| format!("--repo={repo}")));
    start(workspace, session, Chore::Look, arguments)?;
    if request.is_awaited {
        record::wait_for(&workspace.store, session, Chore::Look)
    } else {
        Ok(())
    }
}

/// The child's standard input is the file that announces the chore, so the announcement ends with
/// the child, however that ends.
fn start(
    workspace: &Workspace,
    session: &JournalId,
    chore: Chore,
    arguments: Vec<String>,
) -> Result<()> {
    let announcement = workspace.store.announce(session, chore)?;
    let spawn = || {
        let mut child = Command::new(std::env::current_exe()?);
        // Setting the child's folder would make a static executable fork, which is slower.
        child.args(arguments).arg("-C").arg(workspace.folder());
        program::spawn_apart(child.stdin(announcement).stdout(Stdio::null()).stderr(Stdio::null()))
    };
    spawn().at(Path::new("rethread")).map(drop)
}

/// The process that [`start_look`] starts.
pub fn look(workspace: &Workspace, session: &JournalId, arguments: LookArguments) -> Result<()> {
    let repos = Vec::from_iter(arguments.repo.into_iter().map(Into::into));
    let asked = (Time(arguments.asked), arguments.before.is_some());
    actions::look(workspace, session, asked, &repos)?;
    lock::withdraw(std::io::stdin());
    arguments.before.map_or(Ok(()), |call| actions::watch(workspace, session, &call))
}
