//! Opening a host on a task.

use super::long_text::{how_to_read, write_as_files};
use super::take_up::{TakeUp, take_up_locked};
use crate::hosts::{self, HOSTS, Host, Launch, Launched, Wiring};
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Occasion};
use crate::model::id::JournalId;
use crate::model::text::Text;
use crate::phrase;
use crate::record::{self, Reach, own_words};
use crate::system::env::Env;
use crate::system::process::ProcessInfo;
use crate::system::program::own_binary;
use crate::workspace::Workspace;
use crate::write;

#[derive(Clone, Debug, Default)]
pub struct LaunchRequest {
    pub take_up: TakeUp,
    /// None means the task's last host, else the user's preferred one, else the first that is installed.
    pub host: Option<String>,
    /// Reopen the host's own conversation instead of starting a fresh one.
    pub reopen: bool,
}

/// The command that opens a host on the task, in its worktree. The task counts as
/// running from now until this process ends, so run the command in its place.
pub fn launch(workspace: &Workspace, name: &str, request: &LaunchRequest) -> Result<Launched> {
    let (_lock, board) = write::lock_and_load(workspace, Reach::Everything)?;
    let capsule = load::task_named(workspace, &board, name)?;
    let host = host_for(&workspace.env, &capsule, request.host.as_deref())?;
    let taken = take_up_locked(workspace, &board, &capsule, &request.take_up, Occasion::Asked)?;
    if let Some(process) = ProcessInfo::of(std::process::id()).map(|us| us.identity()) {
        write::append_act(workspace, &board, &capsule.task, Act::Claimed { process })?;
    }
    let conversation =
        last_conversation(&board, &capsule).filter(|it| request.reopen && it.host() == host.name());
    let (root, binary) = (workspace.tree_of(&capsule.task).root, own_binary(&workspace.env)?);
    let wiring = Wiring { root: &root, binary: &binary, user_wide: false, env: &workspace.env };
    // The brief is passed in files, as arguments show in `ps` and a host makes the prompt the
    // session's title.
    let files = write_as_files(&workspace.store, &taken.brief)?;
    let prompt = format!(
        "{} from its brief. If that did not come with this message, first {}",
        taken.brief.lines().next().unwrap_or_default(),
        how_to_read(&files)
    );
    own_words::note_sent(&workspace.store, &prompt)?;
    workspace.store.keep_brief(&own_words::name_of(&Text::user(&prompt)), &taken.brief)?;
    Ok(host.launch(&Launch {
        wiring,
        prompt: &prompt,
        session: conversation.map(JournalId::session),
    }))
}

/// The task's last session, if its host still has the conversation.
pub fn last_conversation<'a>(board: &Board, capsule: &'a Capsule) -> Option<&'a JournalId> {
    let journal = &capsule.task.owner()?.journal;
    let transcript = record::transcript_of(journal, board.session(journal)?)?;
    (transcript.path.exists() && capsule.task.restarted_at.is_none()).then_some(journal)
}

pub fn host_for(env: &Env, capsule: &Capsule, asked: Option<&str>) -> Result<&'static Host> {
    let is_installed = |host: &&'static Host| env.which(host.name()).is_some();
    let last = capsule.task.owner().and_then(|owner| hosts::named(owner.journal.host()));
    let preferred = env.preferences().agent.as_deref().and_then(hosts::named);
    let usual = last.filter(is_installed).or(preferred).or(last);
    let wanted = asked.map(hosts::find).transpose()?.or(usual);
    let host = wanted.or_else(|| HOSTS.iter().copied().find(is_installed));
    host.filter(is_installed).ok_or_else(|| {
        let message = match host {
            Some(host) => phrase!("`{}` is not on PATH", "`{}` não está no PATH", host.name()),
            None => phrase!("no agent CLI is on PATH", "nenhum agente está no PATH"),
        };
        Error::new(ErrorKind::Host, message).hint(phrase!(
            "Name another with --agent, or get the brief with --print.",
            "Indique outro com --agent, ou obtenha o resumo com --print."
        ))
    })
}
