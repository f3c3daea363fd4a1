//! Figures and targets, as Markdown.

use std::fmt::{self, Display};
use std::fs;

use crate::laps::Laps;

pub const FAILED: &str = "did not work";
pub const OURS: &str = "rethread";

#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    Ms(f64),
    /// It was stopped after this long.
    OverMs(f64),
    MiB(f64),
    Bytes(f64),
    Failed,
    Absent,
}

pub enum Target {
    AtMost(Figure),
    /// At most so many times the figure of that name beside ours.
    Times(f64, &'static str),
    /// Less than each of the peers beside ours.
    BeatsPeers,
}

pub struct Row {
    pub work: String,
    pub ours: Figure,
    pub beside: Vec<(String, Figure)>,
    targets: Vec<Target>,
}

pub struct Report {
    pub rows: Vec<Row>,
    /// Tables that follow that of the targets.
    pub sections: Vec<String>,
    machine: String,
}

impl Figure {
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Ms(it) | Self::OverMs(it) => Some(it),
            Self::MiB(it) | Self::Bytes(it) => Some(it),
            Self::Failed | Self::Absent => None,
        }
    }
}

impl Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Ms(it @ 1000.0..) => write!(out, "{:.1} s", it / 1e3),
            Self::Ms(it @ 10.0..) => write!(out, "{it:.0} ms"),
            Self::Ms(it) => write!(out, "{} ms", (it * 100.0).round() / 100.0),
            Self::OverMs(it) => write!(out, "over {}", Self::Ms(it)),
            Self::MiB(it) => write!(out, "{it:.0} MiB"),
            Self::Bytes(it) => write!(out, "{it:.0} bytes"),
            Self::Failed => out.write_str(FAILED),
            Self::Absent => out.write_str("not run"),
        }
    }
}

impl Row {
    pub fn new(work: impl Into<String>, ours: Figure) -> Self {
        Self { work: work.into(), ours, beside: Vec::new(), targets: Vec::new() }
    }

    /// The laps called [`OURS`], beside all the others.
    pub fn of(work: impl Into<String>, laps: &Laps) -> Self {
        let row = Self::new(work, laps.median(OURS));
        let others = laps.names().filter(|name| *name != OURS);
        others.fold(row, |row, name| row.beside(name, laps.median(name)))
    }

    pub fn beside(mut self, name: &str, figure: Figure) -> Self {
        self.beside.push((name.to_owned(), figure));
        self
    }

    pub fn target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }

    pub fn within_ms(self, limit: f64) -> Self {
        self.target(Target::AtMost(Figure::Ms(limit)))
    }

    fn verdict(&self, target: &Target) -> String {
        let others = |is_meant: &dyn Fn(&str) -> bool| {
            let meant = self.beside.iter().filter(|(name, _)| is_meant(name));
            meant.filter_map(|(_, figure)| figure.value()).reduce(f64::min)
        };
        let ours = self.ours.value().unwrap_or(f64::INFINITY);
        let (wording, is_met) = match *target {
            Target::AtMost(limit) => (format!("≤ {limit}"), limit.value().map(|it| ours <= it)),
            Target::Times(factor, name) => {
                let other = others(&|it| it == name);
                let ratio = other.map(|it| format!(" (is {:.2} ×)", ours / it)).unwrap_or_default();
                (format!("≤ {factor} × {name}{ratio}"), other.map(|it| ours <= factor * it))
            }
            Target::BeatsPeers => {
                ("ahead of each peer".to_owned(), others(&crate::peers::is_one).map(|it| ours < it))
            }
        };
        format!(
            "{wording}: {}",
            is_met.map_or("not run", |it| if it { "met" } else { "**missed**" })
        )
    }

    fn cells(&self) -> Vec<String> {
        let beside: Vec<_> = self.beside.iter().map(|(name, it)| format!("{name} {it}")).collect();
        let verdicts: Vec<_> = self.targets.iter().map(|it| self.verdict(it)).collect();
        vec![self.work.clone(), self.ours.to_string(), beside.join("; "), verdicts.join("; ")]
    }
}

impl Report {
    pub fn new() -> Self {
        let fact = |file: &str, key: &str| {
            let text = fs::read_to_string(format!("/proc/{file}")).unwrap_or_default();
            let value = text.lines().find_map(|line| line.strip_prefix(key));
            value.unwrap_or("unknown").trim_start_matches([':', '\t', ' ']).to_owned()
        };
        let machine = format!(
            "Machine: {}, {} cores, Linux {}. Load average at the start: {:.4}.\n",
            fact("cpuinfo", "model name"),
            std::thread::available_parallelism().unwrap(),
            fact("sys/kernel/osrelease", ""),
            fact("loadavg", ""),
        );
        Self { rows: Vec::new(), sections: Vec::new(), machine }
    }

    pub fn markdown(&self) -> String {
        let rows = self.rows.iter().map(Row::cells);
        let targets = table("Targets", &["Work", OURS, "Beside it", "Target"], rows);
        let targets = (!self.rows.is_empty()).then_some(&targets);
        let parts = [&self.machine].into_iter().chain(targets).chain(&self.sections);
        parts.map(|part| format!("\n{part}")).collect::<String>() + "\n"
    }
}

pub fn table(title: &str, head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("### {title}\n\n| {} |\n|{}\n{rows}", head.join(" | "), "---|".repeat(head.len()))
}
