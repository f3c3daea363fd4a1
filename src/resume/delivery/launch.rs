//! Opening a host on a task.

use super::carry::how_to_read;
use crate::hosts::{self, HOSTS, Host, Launch, Launched, Wiring};
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Occasion};
use crate::model::id::JournalId;
use crate::model::text::Text;
use crate::phrase;
use crate::resume::project::about;
use crate::resume::recording::echoes;
use crate::resume::{Board, Project, Reach, TakeUp};
use crate::system::process::Stat;
use crate::system::program::own_binary;

#[derive(Clone, Debug, Default)]
pub struct LaunchRequest {
    pub take_up: TakeUp,
    /// None means the task's last host, else the user's preferred one, else the first that is installed.
    pub host: Option<String>,
    /// Reopen the host's own conversation instead of starting a fresh one.
    pub reopen: bool,
}

impl Project {
    /// The command that opens a host on the task, in its worktree. The task counts as
    /// running from now until this process ends, so run the command in its place.
    pub fn launch(&self, name: &str, request: &LaunchRequest) -> Result<Launched> {
        let (_lock, board) = self.lock_and_load(Reach::Everything)?;
        let capsule = self.find(&board, name)?;
        let host = self.host_for(&capsule, request.host.as_deref())?;
        let taken = self.take_up_locked(&board, &capsule, &request.take_up, Occasion::Asked)?;
        if let Some(process) = Stat::of(std::process::id()).map(|us| us.identity()) {
            self.record(
                &board,
                &capsule.task,
                vec![about(&capsule.task.id, Act::Claimed { process })],
            )?;
        }
        let conversation = self
            .conversation(&board, &capsule)
            .filter(|it| request.reopen && it.host() == host.name());
        let (root, binary) = (self.tree_of(&capsule.task).root, own_binary(&self.env)?);
        let wiring = Wiring { root: &root, binary: &binary, user_wide: false, env: &self.env };
        // Arguments are there for all to see, and a host makes a session's title of its prompt.
        let files = self.as_files(&taken.brief)?;
        let prompt = format!(
            "{} from its brief. If that did not come with this message, first {}",
            taken.brief.lines().next().unwrap_or_default(),
            how_to_read(&files)
        );
        echoes::note_sent(&self.store, &prompt)?;
        self.store.keep_brief(&echoes::name_of(&Text::user(&prompt)), &taken.brief)?;
        Ok(host.launch(&Launch {
            wiring,
            prompt: &prompt,
            session: conversation.map(JournalId::session),
        }))
    }

    /// The task's last session, if its host still has the conversation.
    pub fn conversation<'a>(&self, board: &Board, capsule: &'a Capsule) -> Option<&'a JournalId> {
        let journal = &capsule.task.owner()?.journal;
        let transcript =
            crate::resume::loading::board::transcript_of(journal, board.session(journal)?)?;
        (transcript.path.exists() && capsule.task.restarted_at.is_none()).then_some(journal)
    }

    pub fn host_for(&self, capsule: &Capsule, asked: Option<&str>) -> Result<&'static dyn Host> {
        let is_installed = |host: &&'static dyn Host| self.env.which(host.name()).is_some();
        let last = capsule.task.owner().and_then(|owner| hosts::named(owner.journal.host()));
        let preferred = self.env.preferences().agent.as_deref().and_then(hosts::named);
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
}
