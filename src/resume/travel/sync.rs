//! Exchanging tasks with a git remote. Nothing else sends anything off this machine.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::carry::holds_work;
use crate::git::Remote;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::id::TaskId;
use crate::model::status::Problem;
use crate::model::task::Task;
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::resume::{Board, Project, Reach};
use crate::sync::{Erasures, Exchange, Outgoing, Packer, Places, Shared, Withheld, remote_key};
use crate::system::threads;

#[derive(Clone, Debug, Default)]
pub struct SyncRequest {
    /// A remote's name or URL. None means the branch's, or `origin`.
    pub remote: Option<String>,
    /// Also send the uncommitted files of open tasks.
    pub with_changes: bool,
    /// Share these tasks with the remote, now and from now on.
    pub tasks: Vec<String>,
    /// Share every task that there is now.
    pub all: bool,
}

/// All of ours that the remote will hold.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SyncPlan {
    /// Its URL, masked.
    pub remote: Text,
    /// The name that the tasks go under.
    pub person: Text,
    pub tasks: Vec<PlannedTask>,
    pub files: Vec<String>,
    pub withheld: Vec<Withheld>,
    /// How many tasks stay here because they are not shared.
    pub kept_back: usize,
    /// The user has yet to agree to this remote, or to file contents on it.
    pub needs_consent: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlannedTask {
    pub id: TaskId,
    pub objective: String,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Synced {
    pub remote: Text,
    pub sent: Vec<TaskId>,
    pub received: Vec<TaskId>,
    /// Erased here, because another machine forgot them.
    pub forgotten: Vec<TaskId>,
    pub withheld: Vec<Withheld>,
    /// How many tasks stayed here because they are not shared.
    pub kept_back: usize,
    /// Open tasks that were sent, and stand on a commit that has not been pushed.
    pub unpushed: Vec<TaskId>,
    pub problems: Vec<Problem>,
}

/// What this machine has to say to a remote.
struct Ours<'a> {
    board: &'a Board,
    packer: Packer<'a>,
    outgoing: Vec<Outgoing<'a>>,
}

impl Project {
    /// Contacts no remote.
    pub fn plan_sync(&self, request: &SyncRequest) -> Result<SyncPlan> {
        let remote = self.repo.remote(request.remote.as_deref(), &self.start)?;
        let (board, erasures) = (self.board()?, Erasures::load(&self.store)?);
        let mut ours = self.ours(&board, &remote, &erasures);
        let shared = self.shared(&ours, &remote, &erasures, request)?;
        let (kept_back, withheld) = self.narrow(&mut ours, &shared, request)?;
        let outgoing = ours.outgoing;
        let ids: BTreeSet<_> = outgoing.iter().map(|it| &it.task.id).collect();
        let listed = self.ranked(&board).into_iter().filter(|it| ids.contains(&it.task.id));
        let tasks = listed.map(|capsule| PlannedTask {
            id: capsule.id().clone(),
            objective: one_line(capsule.objective().map_or("", |it| it), 200),
        });
        let carried = outgoing.iter().flat_map(|it| &it.carried).flat_map(|it| &it.files);
        let files: BTreeSet<_> = carried.map(|file| file.path.clone()).collect();
        Ok(SyncPlan {
            remote: Text::short(&remote.urls),
            person: remote.person.clone(),
            tasks: tasks.collect(),
            files: files.into_iter().collect(),
            withheld,
            kept_back,
            needs_consent: !self.store.has_flag(&consent_flag(&remote, request.with_changes)),
        })
    }

    /// `consent` is asked the first time for a remote, and the first time with file contents.
    pub fn sync(
        &self,
        request: &SyncRequest,
        consent: impl FnOnce(&SyncPlan) -> bool,
    ) -> Result<Synced> {
        let remote = self.repo.remote(request.remote.as_deref(), &self.start)?;
        self.require_sync_consent(&remote, request, consent)?;
        let _one_at_a_time = self.store.lock_named("sync")?;
        let open = || Exchange::open(&self.store, &self.repo, &remote);
        let (mut erasures, mut boards) = (Erasures::load(&self.store)?, [None, None]);
        let [before, after_erasing] = &mut boards;
        let (ours, exchange) = threads::both(
            || Ok::<_, Error>(self.ours(before.insert(self.board()?), &remote, &erasures)),
            open,
        );
        let mut exchange = exchange.map_err(|error| {
            error.hint(phrase!(
                "Nothing was sent or lost. Once `git fetch` works, run `rethread sync` again.",
                "Nada foi enviado nem perdido. Quando `git fetch` funcionar, execute `rethread sync` de novo."
            ))
        })?;
        let mut synced = Synced { remote: Text::short(&remote.urls), ..Synced::default() };
        let (mut ours, tombstones) = (ours?, exchange.tombstones(&erasures));
        if !tombstones.is_empty() {
            synced.forgotten = self.obey(&tombstones, &mut erasures)?;
            exchange.is_tainted = !synced.forgotten.is_empty();
            ours = self.ours(after_erasing.insert(self.board()?), &remote, &erasures);
        }
        let mut shared = self.shared(&ours, &remote, &erasures, request)?;
        // A format's task has the same id in every clone, so work on it here may predate the remote's.
        let filed = ours.outgoing.iter().filter(|it| it.task.id.as_str().contains(':'));
        let filed: BTreeSet<_> = filed.map(|it| it.task.id.key()).collect();
        let held = exchange.tasks(&erasures).into_iter();
        shared.add(
            held.filter(|(key, is_ours)| *is_ours || !filed.contains(key)).map(|it| it.0),
            &erasures,
        );
        shared.keep()?;
        (synced.kept_back, synced.withheld) = self.narrow(&mut ours, &shared, request)?;
        synced.received =
            exchange.receive(&self.repo.root, &ours.board.ledger.sessions, &erasures)?;
        self.release_finished(ours.board, &synced.received)?;

        let sent = exchange.send(&ours.packer, &ours.outgoing, &erasures);
        synced.unpushed = self.unpushed(&ours, sent.as_deref().unwrap_or_default());
        threads::drop_apart(boards);
        synced.problems = exchange.close()?;
        synced.sent = sent.map_err(|error| {
            error.hint(phrase!(
                "What was fetched is kept, and nothing is lost. The remote must let you push to refs/rethread/*; then run `rethread sync` again.",
                "O que foi buscado está guardado, e nada se perdeu. O remoto precisa aceitar seu push em refs/rethread/*; depois execute `rethread sync` de novo."
            ))
        })?;
        Ok(synced)
    }

    fn require_sync_consent(
        &self,
        remote: &Remote,
        request: &SyncRequest,
        consent: impl FnOnce(&SyncPlan) -> bool,
    ) -> Result<()> {
        let refuse = |hint| {
            let url = Text::short(&remote.urls);
            let message = phrase!(
                "nothing was sent: syncing with {url} needs the user's consent",
                "nada foi enviado: sincronizar com {url} exige o consentimento do usuário"
            );
            Err(Error::new(ErrorKind::NeedsConsent, message).hint(hint))
        };
        if self.is_asked_by_agent() {
            return refuse(phrase!(
                "The user runs `rethread sync` in a terminal of their own.",
                "O usuário executa `rethread sync` em seu próprio terminal."
            ));
        }
        if self.store.has_flag(&consent_flag(remote, request.with_changes)) {
            return Ok(());
        }
        if !consent(&self.plan_sync(request)?) {
            return refuse(phrase!(
                "Agree in a terminal, or add --yes.",
                "Confirme em um terminal, ou acrescente --yes."
            ));
        }
        self.store.set_flag(&consent_flag(remote, false), true)?;
        self.store.set_flag(&consent_flag(remote, request.with_changes), true)
    }

    fn packer<'a>(&'a self, board: &'a Board, remote: &'a Remote) -> Packer<'a> {
        let trees: Vec<_> =
            self.repo.worktrees().into_iter().map(|it| (it.worktree(), it.root)).collect();
        let places = Places::new(trees.iter().map(|(_, root)| root.clone()), self.env.home());
        let (store, sessions, person) = (&self.store, &board.ledger.sessions, &remote.person);
        Packer { store, sessions, places, person, trees }
    }

    /// All that was worked on here, shared or not.
    fn ours<'a>(&'a self, board: &'a Board, remote: &'a Remote, erasures: &Erasures) -> Ours<'a> {
        let (packer, tasks) =
            (self.packer(board, remote), board.capsules.iter().map(|it| &*it.task));
        let outgoing = packer.outgoing(tasks.filter(|task| !erasures.bars(&task.id)));
        Ours { board, packer, outgoing }
    }

    /// The tasks that were shared with `remote` before, and those that `request` names.
    fn shared(
        &self,
        ours: &Ours,
        remote: &Remote,
        erasures: &Erasures,
        request: &SyncRequest,
    ) -> Result<Shared> {
        let mut shared = Shared::load(&self.store, remote, erasures)?;
        for name in &request.tasks {
            shared.share(&self.find(ours.board, name)?.task, erasures);
        }
        for Outgoing { task, .. } in &ours.outgoing {
            // An earlier release sent a task with all that it had taken in.
            if request.all || shared.is_new && shared.names(&task.id) {
                shared.share(task, erasures);
            }
        }
        Ok(shared)
    }

    /// Those of the tasks just `sent` whose commit a receiver cannot fetch.
    fn unpushed(&self, ours: &Ours, sent: &[TaskId]) -> Vec<TaskId> {
        let sent: BTreeSet<_> = sent.iter().collect();
        let open = ours
            .outgoing
            .iter()
            .map(|it| it.task)
            .filter(|it| it.closing.is_none() && sent.contains(&it.id));
        let heads: Vec<_> =
            open.filter_map(|task| Some((task, task.head.as_ref()?.commit.clone()?))).collect();
        let commits =
            Vec::from_iter(BTreeSet::from_iter(heads.iter().map(|(_, commit)| commit.clone())));
        let unpushed = self.repo.unpushed(&self.repo.commits(&commits)).unwrap_or_default();
        heads
            .iter()
            .filter(|(_, commit)| unpushed.contains(commit))
            .map(|(task, _)| task.id.clone())
            .collect()
    }

    /// Leaves only the shared tasks, with their files if those are asked for. Gives how many tasks
    /// are kept back, and which files.
    fn narrow(
        &self,
        ours: &mut Ours,
        shared: &Shared,
        request: &SyncRequest,
    ) -> Result<(usize, Vec<Withheld>)> {
        let (Ours { board, outgoing, .. }, mut withheld) = (ours, Vec::new());
        let kept_back = outgoing.extract_if(.., |it| !shared.holds(it.task)).count();
        let mut statuses = BTreeMap::new();
        for it in outgoing.iter_mut().filter(|it| request.with_changes && it.task.closing.is_none())
        {
            let tree = self.tree_of(it.task);
            let status = match statuses.entry(tree.worktree()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(tree.status()?),
            };
            if holds_work(it.task, status) {
                it.carried = Some(self.gather(board, it.task, status, &mut withheld)?);
            }
        }
        Ok((kept_back, withheld))
    }

    /// Erases the tasks that other machines have forgotten.
    fn obey(
        &self,
        tombstones: &BTreeMap<String, i64>,
        erasures: &mut Erasures,
    ) -> Result<Vec<TaskId>> {
        let (lock, board) = self.lock_and_load(Reach::Everything)?;
        let is_meant = |task: &&Task| {
            let began = task.first_span(&board.ledger.sessions).map(|(from, _)| from);
            let began = task.trail.acts.values().map(|(first, _)| *first).chain(began).min();
            // A format's id may have come to name other work since.
            let is_later =
                |epoch| task.id.as_str().contains(':') && began.is_none_or(|it| it > epoch);
            tombstones.get(&task.id.key()).is_some_and(|epoch| !is_later(*epoch))
        };
        let tasks = board.capsules.iter().map(|capsule| &*capsule.task);
        let doomed: BTreeSet<_> = tasks.filter(is_meant).map(|task| task.id.clone()).collect();
        if !doomed.is_empty() {
            self.erase(lock, &board, &doomed, false)?;
        }
        for (key, epoch) in tombstones {
            erasures.forget(key, *epoch);
        }
        erasures.keep(&self.store).map(|()| doomed.into_iter().collect())
    }

    /// A session here whose task was finished elsewhere starts another with its next request.
    fn release_finished(&self, before: &Board, received: &[TaskId]) -> Result<()> {
        let received: BTreeSet<_> = received.iter().collect();
        let mut local = before.ledger.sessions.iter().filter(|(id, _)| !id.has_arrived());
        if !local.any(|(_, it)| it.task.as_ref().is_some_and(|id| received.contains(id))) {
            return Ok(());
        }
        let (_lock, board) = self.lock_and_load(Reach::Journals)?;
        let tasks = board.capsules.iter().map(|capsule| &capsule.task);
        tasks
            .filter(|task| task.closing.is_some() && received.contains(&task.id))
            .try_for_each(|task| self.release_sessions(&board, task))
    }
}

fn consent_flag(remote: &Remote, with_changes: bool) -> String {
    format!("sync-{}{}", remote_key(remote), if with_changes { "-changes" } else { "" })
}
