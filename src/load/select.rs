//! Which task is meant: by name, or by fit.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::board::Board;
use super::formats::{capsule_of, find_outline};
use crate::git::Repo;
use crate::model::capsule::Capsule;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::Whereabouts;
use crate::model::status::{Problem, State};
use crate::model::task::Task;
use crate::model::text::one_line;
use crate::phrase;
use crate::system::process::ProcessInfo;
use crate::workspace::Workspace;

/// A task is no longer offered once this many sessions have ignored it.
pub(crate) const MOST_OFFERS: u32 = 3;

pub enum Fit<'a> {
    None,
    One(&'a Capsule),
    /// The tasks that fit equally well, with the likeliest first.
    Several(Vec<&'a Capsule>),
}

/// How well a task fits whoever is asking, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    OwnSession,
    /// The next four have work left in this worktree.
    WorkInProcess,
    WorkInTerminal,
    WorkOnBranch,
    WorkHere,
    /// The asking session's own, in which it has run commands but changed nothing.
    OwnErrand,
    QuietInProcess,
    RunningHere,
    Planned,
    QuietInTerminal,
    QuietHere,
    WorkElsewhere,
    /// The asking session's own, in which no step has been taken. Its prompt may have been reaching for
    /// other work.
    OnlyTalkedOf,
    Elsewhere,
    Closed,
}

/// The task that `name` names, or else the one that fits best.
pub fn select<'a>(
    workspace: &Workspace,
    board: &'a Board,
    name: Option<&str>,
) -> Result<Cow<'a, Capsule>> {
    if let Some(name) = name {
        return task_named(workspace, board, name);
    }
    match best_fit(&workspace.repo, board) {
        Fit::One(capsule) => Ok(Cow::Borrowed(capsule)),
        Fit::Several(capsules) => Err(ambiguous(&capsules)),
        Fit::None => Err(board.nothing_to_resume()),
    }
}

/// As [`select`], for a command that closes a task: an agent that names none means its own.
pub fn select_own<'a>(
    workspace: &Workspace,
    board: &'a Board,
    name: Option<&str>,
) -> Result<Cow<'a, Capsule>> {
    let own = board.caller.as_ref().and_then(|id| board.task_of(id));
    match own.filter(|_| name.is_none()) {
        Some(own) => Ok(Cow::Borrowed(own)),
        None => select(workspace, board, name),
    }
}

/// `name` is an id or its start, a format's position, or a host's session id.
pub fn task_named<'a>(
    workspace: &Workspace,
    board: &'a Board,
    name: &str,
) -> Result<Cow<'a, Capsule>> {
    let is_named = |capsule: &&Capsule| {
        let position = capsule.outline.as_ref().and_then(|outline| outline.position.as_deref());
        let names = [Some(capsule.id().as_str()), Some(capsule.task.id.as_str()), position];
        names.into_iter().flatten().any(|known| known.eq_ignore_ascii_case(name))
            || capsule
                .task
                .participants
                .iter()
                .any(|participant| participant.journal.session() == name)
    };
    if let [only] = board.capsules.iter().filter(is_named).collect::<Vec<_>>()[..] {
        return Ok(Cow::Borrowed(only));
    }
    let ranked = ranked(&workspace.repo, board);
    if let Some(capsule) = ranked.iter().copied().find(is_named) {
        return Ok(Cow::Borrowed(capsule));
    }
    if let Some(outline) = find_outline(workspace, board, name) {
        let listed = ranked
            .iter()
            .copied()
            .find(|it| *it.id() == outline.id || it.task.linked.as_ref() == Some(&outline.id));
        return Ok(
            listed.map_or_else(|| Cow::Owned(capsule_of(&workspace.repo, outline)), Cow::Borrowed)
        );
    }
    let start = name.to_lowercase();
    let begins = |capsule: &&Capsule| {
        !start.is_empty() && capsule.id().as_str().to_lowercase().starts_with(&start)
    };
    match &ranked.iter().copied().filter(begins).collect::<Vec<_>>()[..] {
        [] => Err(no_such_task(name, ranked)),
        [only] => Ok(Cow::Borrowed(only)),
        several => Err(ambiguous(several)),
    }
}

pub fn best_fit<'a>(repo: &Repo, board: &'a Board) -> Fit<'a> {
    let tiers = by_tier(repo, board);
    let Some(&(best, first)) = tiers.first().filter(|(tier, _)| *tier < Tier::Elsewhere) else {
        return Fit::None;
    };
    // Among tasks that ended well, or that one window ran in turn, the latest is what is meant.
    let is_rival =
        |(tier, capsule): &&(Tier, &Capsule)| *tier == best && capsule.state() != State::Idle;
    let mut rivals: Vec<_> = tiers.iter().filter(is_rival).map(|(_, it)| *it).collect();
    // A format lists its current task first, so its later tasks that nobody has begun are no
    // rivals.
    rivals.dedup_by(|later, earlier| {
        later.outline.is_some()
            && later.source() == earlier.source()
            && later.task.participants.is_empty()
    });
    let in_doubt = first.state() != State::Idle
        && matches!(
            best,
            Tier::WorkOnBranch | Tier::WorkHere | Tier::WorkElsewhere | Tier::RunningHere
        );
    if in_doubt && rivals.len() > 1 { Fit::Several(rivals) } else { Fit::One(first) }
}

/// The tasks besides `chosen` that have work left in this worktree, the best fit first.
pub(crate) fn also_fitting<'a>(
    repo: &Repo,
    board: &'a Board,
    chosen: Option<&Capsule>,
) -> Vec<&'a Capsule> {
    let has_work = |tier: &Tier| (Tier::WorkInProcess..=Tier::WorkHere).contains(tier);
    let tasks = by_tier(repo, board).into_iter().filter(|(tier, _)| has_work(tier));
    tasks
        .map(|(_, it)| it)
        .filter(|it| chosen.is_none_or(|chosen| chosen.id() != it.id()))
        .collect()
}

/// Every task, the best fit first.
pub fn ranked<'a>(repo: &Repo, board: &'a Board) -> Vec<&'a Capsule> {
    by_tier(repo, board).into_iter().map(|(_, capsule)| capsule).collect()
}

/// The test of whether a task lives in this worktree, or in one that is gone.
pub(crate) fn lives_here(repo: &Repo) -> impl Fn(&&Capsule) -> bool + use<> {
    let (own, trees) = (repo.worktree(), repo.worktrees());
    let others: Vec<_> = trees.iter().map(Repo::worktree).filter(|it| *it != own).collect();
    move |capsule| !others.contains(&capsule.task.worktree)
}

pub(crate) fn tasks_here<'a>(repo: &Repo, board: &'a Board) -> impl Iterator<Item = &'a Capsule> {
    board.capsules.iter().filter(lives_here(repo))
}

fn by_tier<'a>(repo: &Repo, board: &'a Board) -> Vec<(Tier, &'a Capsule)> {
    let caller = board.caller.as_ref().and_then(|id| board.session(id));
    let own_seat = || Whereabouts {
        terminal: ProcessInfo::of(std::process::id()).and_then(|us| us.terminal()),
        ..Whereabouts::default()
    };
    let whereabouts = caller.map_or_else(own_seat, |session| session.whereabouts.clone());
    let own = caller
        .and_then(|it| it.task.as_ref().or(it.proof.as_ref().map(|proof| &proof.briefing.task)));
    let branch = repo.quick_head().and_then(|head| head.branch);
    let lives_here = lives_here(repo);
    let was_offered =
        |task: &Task| caller.is_some_and(|session| session.offered.contains(&task.id));
    let tier = |capsule: &Capsule| {
        let (task, state) = (&capsule.task, capsule.state());
        let theirs =
            task.owner().and_then(|owner| board.session(&owner.journal)).map(|it| &it.whereabouts);
        let same_process =
            theirs.is_some_and(|it| it.process.is_some() && it.is_same_window(&whereabouts));
        let same_terminal =
            theirs.is_some_and(|it| it.terminal.is_some() && it.terminal == whereabouts.terminal);
        let on_branch =
            branch.is_none() || task.head.as_ref().is_none_or(|head| head.branch == branch);
        // A task that three sessions were offered and ignored no longer outranks newer work.
        let is_pressing =
            state.is_unfinished() && task.offers < MOST_OFFERS + u32::from(was_offered(task));
        let has_work = || is_pressing || state == State::Idle && board.has_work_left(repo, capsule);
        match () {
            () if state.is_closed() => Tier::Closed,
            () if own == Some(&task.id) && capsule.is_only_talk() => Tier::OnlyTalkedOf,
            () if own == Some(&task.id) && capsule.is_only_an_errand() => Tier::OwnErrand,
            () if own == Some(&task.id) => Tier::OwnSession,
            () if !lives_here(&capsule) && has_work() => Tier::WorkElsewhere,
            () if !lives_here(&capsule) => Tier::Elsewhere,
            () if state == State::Running => Tier::RunningHere,
            () if state == State::Planned => Tier::Planned,
            () if same_process && has_work() => Tier::WorkInProcess,
            () if same_terminal && has_work() => Tier::WorkInTerminal,
            () if on_branch && has_work() => Tier::WorkOnBranch,
            () if has_work() => Tier::WorkHere,
            () if same_process => Tier::QuietInProcess,
            () if same_terminal => Tier::QuietInTerminal,
            () => Tier::QuietHere,
        }
    };
    let mut tiers: Vec<_> = board.capsules.iter().map(|capsule| (tier(capsule), capsule)).collect();
    tiers.sort_by_cached_key(|(tier, capsule)| {
        // A format's own order is the order of its tasks, which the stable sort keeps.
        (*tier, Reverse(capsule.task.last_at))
    });
    tiers
}

impl Board {
    /// The error for when no task fits. It names any unreadable state file, which may hide a task.
    pub fn nothing_to_resume(&self) -> Error {
        let Some(problem) = self.problems.iter().find(|problem| problem.unreadable) else {
            // What was passed over, such as a transcript, may be why.
            let message = match self.problems.first() {
                Some(Problem { path, message, .. }) => phrase!(
                    "there is no task to resume here, but {path} was not read in full:",
                    "não há tarefa para retomar aqui, mas {path} não foi lido por inteiro:"
                )
                .then(message),
                None => {
                    phrase!("there is no task to resume here", "não há tarefa para retomar aqui")
                }
            };
            return Error::new(ErrorKind::NotFound, message).hint(phrase!("`rethread list --all` shows every task, and `rethread doctor` tests the recording.", "`rethread list --all` mostra todas as tarefas, e `rethread doctor` testa o registro."));
        };
        let path = &problem.path;
        let message = phrase!("{path}:", "{path}:").then(&problem.message);
        Error::new(ErrorKind::Malformed { path: path.into(), line: None }, message).hint(phrase!(
            "Mend it, or set it aside with `rethread discard`; the file is kept.",
            "Corrija-o, ou deixe-o de lado com `rethread discard`; o arquivo é mantido."
        ))
    }
}

fn listed(capsules: &[&Capsule]) -> String {
    let line = |capsule: &&Capsule| {
        format!("\n  {}  {}", capsule.id(), one_line(capsule.objective().map_or("", |it| it), 60))
    };
    capsules.iter().take(5).map(line).collect()
}

pub(crate) fn ambiguous(capsules: &[&Capsule]) -> Error {
    let candidates = capsules.iter().map(|capsule| capsule.id().clone()).collect();
    Error::new(
        ErrorKind::Ambiguous { candidates },
        phrase!("{} tasks fit", "{} tarefas servem", capsules.len()),
    )
    .hint(phrase!("Name one of:{}", "Indique uma destas:{}", listed(capsules)))
}

fn no_such_task(name: &str, mut known: Vec<&Capsule>) -> Error {
    let name = one_line(name, 80);
    known.sort_by_cached_key(|capsule| strsim::damerau_levenshtein(&name, capsule.id().as_str()));
    let error = Error::new(
        ErrorKind::NotFound,
        phrase!("there is no task `{name}`", "não existe a tarefa `{name}`"),
    );
    error.hint(match &known[..] {
        [] => phrase!(
            "This folder has no tasks. For another project's, add -C and its folder.",
            "Esta pasta não tem tarefas. Para as de outro projeto, acrescente -C e a pasta dele."
        ),
        near => phrase!("The nearest are:{}", "As mais próximas são:{}", listed(near)),
    })
}
