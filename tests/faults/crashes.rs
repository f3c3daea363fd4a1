//! A kill, and a full disk, at every write of every operation.

use std::fs::File;
use std::path::PathBuf;

use crate::operations::{ALL, Operation};
use crate::strace::{Fault, Point};
use crate::support::{Sandbox, assert_holds, finish};
use crate::world::{self, State, differences};

/// What an operation changes, as seen before it and after it.
struct Campaign<'a> {
    operation: &'a Operation,
    old: State,
    new: State,
}

#[derive(Default)]
struct Figures {
    faults: usize,
    old: usize,
    new: usize,
    broken: Vec<String>,
}

#[test]
#[ignore = "needs strace, and takes minutes"]
fn a_kill_or_a_full_disk_at_any_write_leaves_the_old_state_or_the_new() {
    let only = std::env::var("RETHREAD_OPERATION").unwrap_or_default();
    let queue = std::sync::Mutex::new(ALL.into_iter());
    let work = || {
        let operations = std::iter::from_fn(|| queue.lock().unwrap().next()).map(|make| make());
        operations.filter(|it| it.name.contains(&only)).map(|it| try_all(&it)).collect::<Vec<_>>()
    };
    let all: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..4).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    let sum = |of: fn(&Figures) -> usize| all.iter().map(of).sum::<usize>();
    let (faults, broken) = (sum(|it| it.faults), sum(|it| it.broken.len()));
    let (old, new) = (sum(|it| it.old), sum(|it| it.new));
    println!("{} operations: {faults} faults, {old} old, {new} new, {broken} broken", all.len());
    assert_eq!(broken, 0);
}

fn try_all(operation: &Operation) -> Figures {
    let Operation { name, project, invocation, probe, .. } = operation;
    project.sh("rm -rf .git/hooks && mkdir -p ../remote.git");
    let kept = tempfile::tempdir().unwrap();
    let parts =
        ["project", "home", "remote.git"].map(|it| (project.beside(it), kept.path().join(it)));
    parts.iter().for_each(|(live, kept)| world::copy(live, kept));
    let reset = || parts.iter().for_each(|(live, kept)| world::copy(kept, live));
    reset();
    let old = world::state(project, *probe).unwrap();
    reset();
    let points = invocation.write_points(project);
    await_chores(project);
    let campaign = Campaign { operation, old, new: world::state(project, *probe).unwrap() };
    let mut figures = Figures::default();
    for point in &points {
        for fault in [Fault::Kill, Fault::FullDisk] {
            reset();
            campaign.try_one(point, fault, &mut figures);
        }
    }
    let Figures { faults, old, new, broken } = &figures;
    println!("{name:24}{faults:4} faults {old:4} old {new:4} new {:4} broken", broken.len());
    broken.iter().for_each(|account| println!("    {account}"));
    assert!(*faults > points.len(), "{name}: most faults were never reached");
    figures
}

impl Campaign<'_> {
    fn try_one(&self, point: &Point, fault: Fault, figures: &mut Figures) {
        let Operation { project, invocation, .. } = self.operation;
        let output = invocation.fail_at(project, point, fault);
        await_chores(project);
        let Some(output) = output else { return };
        figures.faults += 1;
        // A hook always exits with 0, and tells of its failure on standard error.
        let is_acknowledged = output.code == 0 && !output.stderr.starts_with("rethread:");
        let verdict = match output.code {
            101 => Err(format!("a panic: {}", output.stderr)),
            _ => self.judge(is_acknowledged),
        };
        match verdict {
            Ok(true) => figures.new += 1,
            Ok(false) => figures.old += 1,
            Err(why) => figures.broken.push(format!("{fault:?} at {}: {why}", point.shown)),
        }
    }

    /// Whether the fault left the new state. From the old one, the operation must get there.
    fn judge(&self, is_acknowledged: bool) -> Result<bool, String> {
        let Operation { project, invocation, probe, is_stepwise, unsettled, .. } = self.operation;
        if let litter @ [_, ..] = &world::litter(project)[..] {
            return Err(format!("{litter:?} was left"));
        }
        let left = world::state(project, *probe)?;
        let (from_old, from_new) = (differences(&left, &self.old), differences(&left, &self.new));
        if from_new.is_empty() && (is_acknowledged || !from_old.is_empty()) {
            return Ok(true);
        }
        if is_acknowledged {
            return Err(format!("it was acknowledged, but {from_new:?} is not new"));
        }
        let is_torn = |part: &&String| !is_stepwise || from_new.contains(part);
        if from_old.iter().filter(|part| Some(part.as_str()) != *unsettled).any(is_torn) {
            return Err(format!("{from_old:?} is not old, and {from_new:?} is not new"));
        }
        let again = invocation.run(project);
        await_chores(project);
        match differences(&world::state(project, *probe)?, &self.new)[..] {
            [] if again.code == 0 => Ok(false),
            ref parts => Err(format!("run again, {parts:?} is not new: {}", again.stderr)),
        }
    }
}

/// Waits for the work that a hook has left to the background.
pub fn await_chores(project: &Sandbox) {
    let is_chore =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "settling" || it == "looking");
    let live = rethread::system::files::entries(&project.root.join(".git/rethread/live"));
    live.filter(is_chore).for_each(|path| File::open(path).unwrap().lock().unwrap());
}

#[test]
fn a_disk_that_takes_half_a_record_keeps_none_of_it() {
    let project = Sandbox::new();
    project.ok(&["save", "--objective", "Greet", "--next", "Begin"]);
    let journal = project.sh("cat .git/rethread/journals/*");
    let script = "trap '' XFSZ; ulimit -f 4; rethread save --objective Greet --next \"$0\"";
    finish(project.command("sh").args(["-c", script, &"word ".repeat(2000)]), "").failure();
    assert_eq!(project.sh("cat .git/rethread/journals/*"), journal);
}

#[test]
fn a_done_that_is_killed_in_a_git_hook_is_taken_back_but_not_while_it_lives() {
    let project = Sandbox::from_example("aiox");
    let before = project.task();
    // Git's parent is the `done` that this test starts.
    let hook = "#!/bin/sh\nrethread status >/dev/null\ngit diff HEAD --name-only > ../during\n\
        kill -9 $(cat ../pid)\nexit 1\n";
    project.write(".git/hooks/pre-commit", hook);
    project.sh("chmod +x .git/hooks/pre-commit");
    let script = "echo $$ > ../pid; exec rethread done --commit --yes";
    assert_eq!(finish(project.command("sh").args(["-c", script]), "").code, -1);
    assert_holds(&project.read("../during"), &[".session-state.yaml"]);
    assert_eq!(project.task()["position"], before["position"]);
    assert_eq!(project.sh("git --no-optional-locks status --porcelain"), "");
}
