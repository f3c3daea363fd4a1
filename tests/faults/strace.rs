//! Stopping the real binary at one system call, from outside it.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use crate::support::{BINARY, Output, Sandbox, finish};

/// Every call that changes a file. The mark passes over those that a processor lacks.
const WRITES: &str = "?write,?writev,?pwrite64,?open,?openat,?ftruncate,?fsync,?fdatasync,?rename,\
    ?renameat,?renameat2,?link,?linkat,?symlink,?symlinkat,?unlink,?unlinkat,?mkdir,?mkdirat,?rmdir";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Kill,
    FullDisk,
}

/// The `nth` time that the program makes `call`.
#[derive(Debug)]
pub struct Point {
    call: String,
    nth: u32,
    pub shown: String,
}

/// One run of the binary.
#[derive(Default)]
pub struct Invocation {
    pub arguments: Vec<String>,
    pub input: String,
}

impl Invocation {
    pub fn run(&self, project: &Sandbox) -> Output {
        self.finish(&mut project.command(BINARY))
    }

    /// Runs it undisturbed, and lists where it writes.
    pub fn write_points(&self, project: &Sandbox) -> Vec<Point> {
        let (output, log) = self.traced(project, &[]);
        assert_eq!(output.code, 0, "{output:#?}");
        let mut counts = BTreeMap::new();
        let point = |line: &str| {
            let (call, rest) = line.split_once('(')?;
            let nth = counts.entry(call.to_owned()).or_insert(0);
            *nth += 1;
            let only_reads = call.starts_with("open") && !rest.contains("O_CREAT");
            let only_prints = rest.starts_with("1<") || rest.starts_with("2<");
            let changes_nothing = rest.contains(" = -1 ") || rest.contains("<pipe:");
            let point = Point { call: call.to_owned(), nth: *nth, shown: line.to_owned() };
            (!only_reads && !only_prints && !changes_nothing).then_some(point)
        };
        log.lines().filter_map(point).collect()
    }

    /// None if this run never came to `point`.
    pub fn fail_at(&self, project: &Sandbox, point: &Point, fault: Fault) -> Option<Output> {
        let (how, sign) = match fault {
            Fault::Kill => ("signal=KILL", "killed by SIGKILL"),
            Fault::FullDisk => ("error=ENOSPC", "(INJECTED)"),
        };
        let injection = format!("--inject={}:{how}:when={}", point.call, point.nth);
        let (output, log) = self.traced(project, &[&injection]);
        log.contains(sign).then_some(output)
    }

    fn finish(&self, command: &mut Command) -> Output {
        if self.arguments[0] == "hook" {
            command.env("CLAUDECODE", "1").env("CLAUDE_PID", std::process::id().to_string());
        }
        finish(command.args(&self.arguments), &self.input)
    }

    fn traced(&self, project: &Sandbox, options: &[&str]) -> (Output, String) {
        let (log, mut strace) = (project.beside("strace.log"), project.command("strace"));
        strace.args(["-y", &format!("--trace={WRITES}"), "-o"]).arg(&log).args(options);
        let output = self.finish(strace.arg(BINARY));
        (output, fs::read_to_string(log).unwrap())
    }
}
