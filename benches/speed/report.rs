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

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(Figure),
    /// At most so many times the figure of that name beside ours.
    Times(f64, &'static str),
    /// Less than each of the peers beside ours.
    BeatsPeers,
}

#[derive(Clone)]
pub struct Row {
    pub work: String,
    pub ours: Figure,
    pub beside: Vec<(String, Figure)>,
    targets: Vec<Target>,
}

pub struct Report {
    /// The table that the manual keeps.
    pub rows: Vec<Row>,
    /// Rows and tables that are only printed.
    pub details: Vec<Row>,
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
            Self::Bytes(it @ 1e6..) => write!(out, "{:.1} MB", it / 1e6),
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
        Self { rows: Vec::new(), details: Vec::new(), sections: Vec::new(), machine }
    }

    /// Keeps the row that is furthest above the figure `floor` beside it, and calls it `what`.
    pub fn add_worst(&mut self, rows: Vec<Row>, floor: &str, what: &str) {
        let ratio = |row: &Row| {
            let floor = row.beside.iter().find(|(name, _)| name == floor)?.1.value()?;
            Some(row.ours.value()? / floor)
        };
        let ratio = |row: &&Row| ratio(row).unwrap_or(f64::INFINITY);
        let worst = rows.iter().max_by(|one, other| ratio(one).total_cmp(&ratio(other))).unwrap();
        self.rows.push(Row { work: format!("{}: {what}", worst.work), ..worst.clone() });
        self.details.extend(rows);
    }

    /// What the manual keeps.
    pub fn figures(&self) -> String {
        format!("\n{}\n{}\n", self.machine, targets(&self.rows))
    }

    pub fn in_full(&self) -> String {
        [self.figures(), targets(&self.details)]
            .iter()
            .chain(&self.sections)
            .map(|it| format!("{it}\n"))
            .collect()
    }
}

fn targets(rows: &[Row]) -> String {
    table(&["Work", OURS, "Beside it", "Target"], rows.iter().map(Row::cells))
}

pub fn table(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n|{}\n{rows}", head.join(" | "), "---|".repeat(head.len()))
}
