//! Finding what a supervisor left, with no help from the kernel. A shell plays the supervisor.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use super::*;

/// Runs the script that follows it in a session of its own, as hosts run commands.
const IN_NEW_SESSION: &str = "perl -MPOSIX -e 'setsid; exec qw(sh -c), @ARGV'";

struct Supervisor {
    shell: Child,
    output: Lines<BufReader<ChildStdout>>,
    identity: Process,
}

impl Supervisor {
    fn start(script: &str) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut shell = shell.spawn().unwrap();
        let output = BufReader::new(shell.stdout.take().unwrap()).lines();
        Self { identity: ProcessInfo::of(shell.id()).unwrap().identity(), shell, output }
    }

    fn says(&mut self, line: &str) -> Process {
        writeln!(self.shell.stdin.as_ref().unwrap(), "{line}").unwrap();
        let pid = self.output.next().unwrap().unwrap().parse().unwrap();
        ProcessInfo::of(pid).unwrap().identity()
    }

    fn kill(mut self) -> Process {
        self.shell.kill().unwrap();
        self.shell.wait().unwrap();
        self.identity
    }
}

fn is_alive(process: &Process) -> bool {
    process::liveness(process) == Liveness::Alive
}

#[test]
fn an_orphan_without_the_mark_is_found_by_its_session_and_ended_by_the_next_run() {
    let command = "read _; echo $$; read _; sleep 60 >/dev/null & echo $!";
    let mut supervisor =
        Supervisor::start(&format!("{IN_NEW_SESSION} '{command}'; read _; echo $$; read _"));
    let mut bystander = Supervisor::start("read _");
    let mut trail = Trail::of(&supervisor.identity);
    let leader = supervisor.says("");
    trail.look();
    let orphan = supervisor.says("");
    supervisor.says("");
    assert!(!is_alive(&leader));
    trail.look();
    let dead = supervisor.kill();
    assert_eq!(end_survivors(&dead).unwrap(), 1);
    assert!(!is_alive(&orphan) && bystander.shell.try_wait().unwrap().is_none());
    bystander.kill();
    assert!(!std::env::temp_dir().join(format!("rethread-run-{}", mark_of(&dead))).exists());
}

#[test]
fn an_orphan_that_no_look_saw_is_found_by_its_mark_alone() {
    // macOS shows the environment of Python, and not that of `sleep`.
    let idle = "python3 -c 'import time; time.sleep(60)'";
    let script = format!("while read mark; do ({MARK}=$mark {idle} >/dev/null & echo $!); done");
    let mut supervisor = Supervisor::start(&script);
    let mark = mark_of(&supervisor.identity);
    let orphans = [mark.clone(), format!("{mark}0")].map(|mark| {
        let (orphan, entry) = (supervisor.says(&mark), format!("{MARK}={mark}"));
        while !ProcessInfo::of(orphan.pid).unwrap().has_variable(&entry) {
            std::thread::sleep(Duration::from_millis(5));
        }
        orphan
    });
    end_survivors(&supervisor.kill()).unwrap();
    assert_eq!(orphans.each_ref().map(is_alive), [false, true]);
    end(|stat| stat.identity() == orphans[1]).unwrap();
}
