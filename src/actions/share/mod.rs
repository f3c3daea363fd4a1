//! Exchanging tasks with a git remote. Nothing else sends anything off this machine.

mod changes;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use changes::gather_changes;
use schemars::JsonSchema;
use serde::Serialize;

use super::forget::erase;
use crate::git::Remote;
use crate::load::{self, Board};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::id::TaskId;
use crate::model::path::ProjectPath;
use crate::model::status::Problem;
use crate::model::task::Task;
use crate::model::text::{Text, one_line};
use crate::record::Reach;
use crate::sync::{
    Erasures, Exchange, LocalPaths, Outgoing, Packer, Shared, Withheld, holds_work, remote_key,
    unpushed_tasks,
};
use crate::workspace::Workspace;
use crate::{phrase, write};

pub use changes::{ApplyPlan, apply_shared, plan_applying};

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
    pub files: Vec<ProjectPath>,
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

/// The tasks that were worked on here, and what packs them for a remote.
struct OwnTasks<'a> {
    board: &'a Board,
    packer: Packer<'a>,
    outgoing: Vec<Outgoing<'a>>,
}

/// `consent` is asked the first time for a remote, and the first time with file contents.
pub fn sync(
    workspace: &Workspace,
    request: &SyncRequest,
    consent: impl FnOnce(&SyncPlan) -> bool,
) -> Result<Synced> {
    let remote = workspace.repo.remote(request.remote.as_deref(), &workspace.start)?;
    require_sync_consent(workspace, &remote, request, consent)?;
    let _one_at_a_time = workspace.store.lock_named("sync")?;
    let mut erasures = Erasures::load(&workspace.store)?;
    let exchange = Exchange::open(&workspace.store, &workspace.repo, &remote);
    let mut exchange = exchange.map_err(|error| {
        error.hint(phrase!(
            "Nothing was sent or lost. Once `git fetch` works, run `rethread sync` again.",
            "Nada foi enviado nem perdido. Quando `git fetch` funcionar, execute `rethread sync` de novo."
        ))
    })?;
    let mut synced = Synced { remote: Text::short(&remote.urls), ..Synced::default() };
    let tombstones = exchange.tombstones(&erasures);
    if !tombstones.is_empty() {
        synced.forgotten = erase_forgotten(workspace, &tombstones, &mut erasures)?;
        exchange.mirror_holds_forgotten = !synced.forgotten.is_empty();
    }
    let board = write::recovered_board(workspace)?;
    let mut ours = own_tasks(workspace, &board, &remote, &erasures);
    let mut shared = shared_tasks(workspace, &ours, &remote, &erasures, request)?;
    // A format's task has the same id in every clone, so the remote's having that id does not mean
    // that the user shared the work done here.
    let of_formats = ours.outgoing.iter().filter(|it| it.task.id.is_of_format());
    let of_formats: BTreeSet<_> = of_formats.map(|it| it.task.id.key()).collect();
    let held = exchange.tasks(&erasures).into_iter();
    shared.add(
        held.filter(|(key, is_ours)| *is_ours || !of_formats.contains(key)).map(|it| it.0),
        &erasures,
    );
    shared.keep()?;
    (synced.kept_back, synced.withheld) = keep_only_shared(workspace, &mut ours, &shared, request)?;
    synced.received =
        exchange.receive(&workspace.repo.root, &ours.board.ledger.sessions, &erasures)?;
    release_finished(workspace, ours.board, &synced.received)?;

    let sent = exchange.send(&ours.packer, &ours.outgoing, &erasures);
    synced.unpushed =
        unpushed_tasks(&workspace.repo, &ours.outgoing, sent.as_deref().unwrap_or_default());
    synced.problems = exchange.close()?;
    synced.sent = sent.map_err(|error| {
        error.hint(phrase!(
            "What was fetched is kept, and nothing is lost. The remote must let you push to refs/rethread/*; then run `rethread sync` again.",
            "O que foi buscado está guardado, e nada se perdeu. O remoto precisa aceitar seu push em refs/rethread/*; depois execute `rethread sync` de novo."
        ))
    })?;
    Ok(synced)
}

/// Says what `sync` would send, without contacting the remote.
pub fn plan_sync(workspace: &Workspace, request: &SyncRequest) -> Result<SyncPlan> {
    let remote = workspace.repo.remote(request.remote.as_deref(), &workspace.start)?;
    let (board, erasures) = (write::recovered_board(workspace)?, Erasures::load(&workspace.store)?);
    let mut ours = own_tasks(workspace, &board, &remote, &erasures);
    let shared = shared_tasks(workspace, &ours, &remote, &erasures, request)?;
    let (kept_back, withheld) = keep_only_shared(workspace, &mut ours, &shared, request)?;
    let outgoing = ours.outgoing;
    let ids: BTreeSet<_> = outgoing.iter().map(|it| &it.task.id).collect();
    let listed =
        load::ranked(&workspace.repo, &board).into_iter().filter(|it| ids.contains(&it.task.id));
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
        needs_consent: !workspace.store.has_flag(&consent_flag(&remote, request.with_changes)),
    })
}

fn require_sync_consent(
    workspace: &Workspace,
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
    if workspace.is_asked_by_agent() {
        return refuse(phrase!(
            "The user runs `rethread sync` in a terminal of their own.",
            "O usuário executa `rethread sync` em seu próprio terminal."
        ));
    }
    if workspace.store.has_flag(&consent_flag(remote, request.with_changes)) {
        return Ok(());
    }
    if !consent(&plan_sync(workspace, request)?) {
        return refuse(phrase!(
            "Agree in a terminal, or add --yes.",
            "Confirme em um terminal, ou acrescente --yes."
        ));
    }
    workspace.store.set_flag(&consent_flag(remote, false), true)?;
    workspace.store.set_flag(&consent_flag(remote, request.with_changes), true)
}

fn new_packer<'a>(workspace: &'a Workspace, board: &'a Board, remote: &'a Remote) -> Packer<'a> {
    let trees: Vec<_> =
        workspace.repo.worktrees().into_iter().map(|it| (it.worktree(), it.root)).collect();
    let local_paths =
        LocalPaths::new(trees.iter().map(|(_, root)| root.clone()), workspace.env.home());
    let (store, sessions, person) = (&workspace.store, &board.ledger.sessions, &remote.person);
    Packer { store, sessions, local_paths, person, trees }
}

/// All that was worked on here, shared or not.
fn own_tasks<'a>(
    workspace: &'a Workspace,
    board: &'a Board,
    remote: &'a Remote,
    erasures: &Erasures,
) -> OwnTasks<'a> {
    let (packer, tasks) =
        (new_packer(workspace, board, remote), board.capsules.iter().map(|it| &*it.task));
    let outgoing = packer.outgoing(tasks.filter(|task| !erasures.bars(&task.id)));
    OwnTasks { board, packer, outgoing }
}

/// The tasks that were shared with `remote` before, and those that `request` names.
fn shared_tasks(
    workspace: &Workspace,
    ours: &OwnTasks,
    remote: &Remote,
    erasures: &Erasures,
    request: &SyncRequest,
) -> Result<Shared> {
    let mut shared = Shared::load(&workspace.store, remote, erasures)?;
    for name in &request.tasks {
        shared.share(&load::task_named(workspace, ours.board, name)?.task, erasures);
    }
    for Outgoing { task, .. } in &ours.outgoing {
        // Earlier releases kept no list of shared tasks, so a task that they sent stays shared.
        if request.all || shared.is_new && shared.names(&task.id) {
            shared.share(task, erasures);
        }
    }
    Ok(shared)
}

/// Leaves only the shared tasks, with their files if those are asked for. Gives how many tasks
/// are kept back, and which files.
fn keep_only_shared(
    workspace: &Workspace,
    ours: &mut OwnTasks,
    shared: &Shared,
    request: &SyncRequest,
) -> Result<(usize, Vec<Withheld>)> {
    let (OwnTasks { board, outgoing, .. }, mut withheld) = (ours, Vec::new());
    let kept_back = outgoing.extract_if(.., |it| !shared.holds(it.task)).count();
    let mut statuses = BTreeMap::new();
    for it in outgoing.iter_mut().filter(|it| request.with_changes && it.task.closing.is_none()) {
        let tree = workspace.tree_of(it.task);
        let status = match statuses.entry(tree.worktree()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(tree.status()?),
        };
        if holds_work(it.task, status) {
            it.carried = Some(gather_changes(workspace, board, it.task, status, &mut withheld)?);
        }
    }
    Ok((kept_back, withheld))
}

/// Erases the tasks that other machines have forgotten.
fn erase_forgotten(
    workspace: &Workspace,
    tombstones: &BTreeMap<String, i64>,
    erasures: &mut Erasures,
) -> Result<Vec<TaskId>> {
    let (lock, board) = write::lock_and_load(workspace, Reach::Everything)?;
    let is_meant = |task: &&Task| {
        let began = task.first_span(&board.ledger.sessions).map(|(from, _)| from);
        let began = task.provenance.acts.values().map(|(first, _)| *first).chain(began).min();
        // A format may have reused the id for work that began after the task was forgotten.
        let is_later = |epoch| task.id.is_of_format() && began.is_none_or(|it| it > epoch);
        tombstones.get(&task.id.key()).is_some_and(|epoch| !is_later(*epoch))
    };
    let tasks = board.capsules.iter().map(|capsule| &*capsule.task);
    let doomed: BTreeSet<_> = tasks.filter(is_meant).map(|task| task.id.clone()).collect();
    if !doomed.is_empty() {
        erase(workspace, lock, &board, &doomed, false)?;
    }
    for (key, epoch) in tombstones {
        erasures.forget(key, *epoch);
    }
    erasures.keep(&workspace.store).map(|()| doomed.into_iter().collect())
}

/// A session here whose task was finished elsewhere starts another with its next request.
fn release_finished(workspace: &Workspace, before: &Board, received: &[TaskId]) -> Result<()> {
    let received: BTreeSet<_> = received.iter().collect();
    let mut local = before.ledger.sessions.iter().filter(|(id, _)| !id.has_arrived());
    if !local.any(|(_, it)| it.task.as_ref().is_some_and(|id| received.contains(id))) {
        return Ok(());
    }
    let (_lock, board) = write::lock_and_load(workspace, Reach::Journals)?;
    let tasks = board.capsules.iter().map(|capsule| &capsule.task);
    tasks
        .filter(|task| task.closing.is_some() && received.contains(&task.id))
        .try_for_each(|task| write::release_sessions(&workspace.store, &board, task))
}

fn consent_flag(remote: &Remote, with_changes: bool) -> String {
    format!("sync-{}{}", remote_key(remote), if with_changes { "-changes" } else { "" })
}
