//! Opening a host on a task.

use super::long_text::{how_to_read, write_as_files};
use super::take_up::{TakeUp, take_up_locked};
use crate::hosts::{self, HOSTS, Host, Launch, Launched, Wiring};
use crate::load::{self, Board};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Occasion};
use crate::model::id::JournalId;
use crate::model::session::Turn;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;
use crate::record::{self, Reach, own_words};
use crate::system::env::Env;
use crate::system::executable::own_binary;
use crate::system::process::ProcessInfo;
use crate::workspace::Workspace;
use crate::write;

#[derive(Clone, Debug, Default)]
pub struct LaunchRequest {
    pub take_up: TakeUp,
    /// None means the task's last host, else the user's preferred one, else the first that is installed.
    pub host: Option<String>,
    /// Reopen the host's own conversation instead of starting a fresh one.
    pub reopen: bool,
    /// More arguments for the host. They win over what is kept from its last session.
    pub arguments: Vec<String>,
}

/// An installed host that a task could go on in.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub host: &'static Host,
    pub is_limited: bool,
    /// When its limit lifts, if it said so.
    pub resets_at: Option<Time>,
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
    let mut participants = capsule.task.participants.iter().rev();
    let earlier = participants.find(|it| it.journal.host() == host.name());
    let mut options = earlier.and_then(|it| board.session(&it.journal)).map_or(Vec::new(), |it| {
        host.arguments_keeping(&it.settings, conversation.is_some(), &request.arguments)
    });
    options.extend(request.arguments.iter().cloned());
    Ok(host.launch(&Launch {
        options: &options,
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

/// The installed hosts, the likeliest first: the task's last, then the user's preferred one. Those
/// that are at a rate limit come after all the others.
pub fn candidates(env: &Env, board: &Board, capsule: &Capsule) -> Vec<Candidate> {
    let candidate = |host: &'static Host| {
        let sessions = board.ledger.each_session().filter(|(id, _)| id.host() == host.name());
        let limit =
            sessions.max_by_key(|(_, session)| session.last_at).and_then(|(id, session)| {
                let Turn::Broke(it) = &session.turn else { return None };
                // A limit with no known end counts only against the task that it stopped.
                let stopped_this = || capsule.task.participants.iter().any(|it| it.journal == *id);
                let holds = it.resets_at.map_or_else(stopped_this, |at| at > board.now);
                (it.cause == Cause::Limit && holds).then_some(it)
            });
        Candidate {
            host,
            is_limited: limit.is_some(),
            resets_at: limit.and_then(|it| it.resets_at),
        }
    };
    let installed = HOSTS.iter().copied().filter(|host| host.is_on_path(env));
    let mut candidates: Vec<_> = installed.map(candidate).collect();
    let last = capsule.task.owner().map(|owner| owner.journal.host());
    let preferred = env.preferences().agent.as_deref().and_then(hosts::named).map(Host::name);
    candidates.sort_by_key(|it| {
        let name = Some(it.host.name());
        (it.is_limited, name != last, name != preferred)
    });
    candidates
}

pub fn host_for(env: &Env, capsule: &Capsule, asked: Option<&str>) -> Result<&'static Host> {
    let is_installed = |host: &&'static Host| host.is_on_path(env);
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
