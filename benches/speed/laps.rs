//! Timing whole processes, and keeping the times of those that did their work.

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use crate::report::Figure;

/// A slow contender sits out the remaining rounds once it has had this long.
const ALLOWANCE: Duration = Duration::from_secs(3);

/// What `timeout` exits with when the time is up.
const TIMED_OUT: i32 = 124;
const STOPPED: &str = "it was stopped";

/// How long a peer's handoff may take.
pub fn patience() -> u32 {
    std::env::var("BENCH_PATIENCE").map_or(30, |seconds| seconds.parse().unwrap())
}

/// How long the work took, or why it does not count.
pub type Lap = Result<Duration, String>;

pub struct Ran {
    took: Duration,
    output: Output,
}

/// From before the process is made until it has exited and its output has been read.
pub fn run(command: &mut Command, input: &str) -> Ran {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let began = Instant::now();
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    let output = child.wait_with_output().unwrap();
    Ran { took: began.elapsed(), output }
}

impl Ran {
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.output.stdout).into_owned()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.output.stderr).into_owned()
    }

    /// Counts if the process succeeded and `worked` holds.
    pub fn lap_if(&self, worked: bool) -> Lap {
        if self.output.status.success() && worked {
            return Ok(self.took);
        }
        if self.output.status.code() == Some(TIMED_OUT) {
            return Err(STOPPED.to_owned());
        }
        Err(format!("{}\n{:.600}\n{:.600}", self.output.status, self.stdout(), self.stderr()))
    }

    pub fn printing(&self, proof: &str) -> Lap {
        self.lap_if(self.stdout().contains(proof))
    }

    /// The output of a step that only prepares.
    #[track_caller]
    pub fn success(&self) -> String {
        self.lap_if(true).unwrap_or_else(|fault| panic!("{fault}"));
        self.stdout()
    }
}

/// Each contender's laps, in the order of their first.
#[derive(Default)]
pub struct Laps(Vec<(String, Vec<Lap>)>);

impl Laps {
    pub fn add(&mut self, name: &str, lap: Lap) {
        if let Err(fault) = &lap
            && self.of(name).iter().all(Result::is_ok)
        {
            eprintln!("{name} did not do its work: {fault}");
        }
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, laps)) => laps.push(lap),
            None => self.0.push((name.to_owned(), vec![lap])),
        }
    }

    /// For work that nothing later depends on. A peer that is not there gives None.
    pub fn add_within_allowance(&mut self, name: &str, work: impl FnOnce() -> Option<Lap>) {
        let spent: Duration =
            self.of(name).iter().map(|it| *it.as_ref().unwrap_or(&ALLOWANCE)).sum();
        if let Some(lap) = (spent < ALLOWANCE).then(work).flatten() {
            self.add(name, lap);
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// One lap that does not count spoils the figure.
    pub fn median(&self, name: &str) -> Figure {
        let mut times = match self.of(name).iter().cloned().collect::<Result<Vec<_>, _>>() {
            Ok(times) => times,
            Err(fault) if fault == STOPPED => return Figure::OverMs(f64::from(patience()) * 1e3),
            Err(_) => return Figure::Failed,
        };
        times.sort();
        times.get(times.len() / 2).map_or(Figure::Absent, |it| Figure::Ms(it.as_secs_f64() * 1e3))
    }

    fn of(&self, name: &str) -> &[Lap] {
        self.0.iter().find(|(known, _)| known == name).map_or(&[], |(_, laps)| laps)
    }
}
