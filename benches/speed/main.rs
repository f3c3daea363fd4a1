//! Speed, beside floors and peers. `docs/performance.md` has the method.
//!
//! `cargo bench --config .cargo/release.toml -- [GROUP]… [--save]`

mod agent;
mod chart;
mod doors;
mod finding;
mod history;
mod hooks;
mod laps;
mod peers;
#[cfg(unix)]
mod picker;
mod reading;
mod real;
mod report;
mod samples;
mod scene;
mod steps;
mod team;
#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../../tests/recall/transcript.rs"]
mod transcript;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, fs};

use report::Report;
use scene::Scenes;

type Group = (&'static str, fn(&Scenes, &mut Report));

const GROUPS: &[Group] = &[
    ("hooks", hooks::per_tool),
    ("turns", hooks::turns),
    ("steps", steps::waits),
    ("growth", steps::growth),
    ("start", hooks::start),
    ("history", hooks::history),
    ("store", hooks::store),
    ("transcript", reading::transcript),
    ("list", reading::list),
    ("search", reading::search),
    ("real", real::all),
    #[cfg(unix)]
    ("picker", picker::all),
    ("formats", reading::formats),
    ("sync", team::sync),
    ("run", team::run),
    ("doors", doors::all),
];
/// Set in the copy of this process that has no network.
const OFFLINE: &str = "BENCH_IS_OFFLINE";
/// In the manual, the figures lie between two of these lines.
const MARK: &str = "<!-- figures -->\n";

fn main() -> ExitCode {
    let (flags, filters): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|it| it.starts_with('-'));
    let has = |flag| flags.iter().any(|it| it == flag);
    if !has("--bench") {
        return ExitCode::SUCCESS;
    }
    if has("--save") && !cfg!(target_feature = "crt-static") {
        eprintln!("saved figures are those of the shipped build: add --config .cargo/release.toml");
        return ExitCode::from(2);
    }
    let names = Vec::from_iter(GROUPS.iter().map(|(name, _)| *name));
    if let Some(unknown) = filters.iter().find(|it| !names.iter().any(|name| name.contains(*it))) {
        eprintln!("no group is called {unknown:?}; there are: {}", names.join(", "));
        return ExitCode::from(2);
    }
    if peers::any() && env::var_os(OFFLINE).is_none() {
        // The whole run goes offline at once, as making a namespace would add to each peer's time.
        let mut offline = Command::new("unshare");
        offline.arg("-rn").arg(env::current_exe().unwrap()).args(env::args().skip(1));
        let failed = rethread::system::program::run_instead(offline.env(OFFLINE, "1"));
        eprintln!("peers run only under `unshare`: {failed:?}");
        return ExitCode::FAILURE;
    }

    let (scenes, mut report) = (Scenes::new(), Report::new());
    for &(name, measure) in GROUPS {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            let began = Instant::now();
            measure(&scenes, &mut report);
            eprintln!("{name}: {:.0?}", began.elapsed());
        }
    }
    let printed = report.in_full();
    println!("{printed}");
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let saves = has("--save") && filters.is_empty();
    let folder = if saves { &docs } else { Path::new(env!("CARGO_TARGET_TMPDIR")) };
    let chart = folder.join("performance.svg");
    fs::write(&chart, chart::svg(&report.rows)).unwrap();
    eprintln!("chart: {}", chart.display());
    if saves {
        let page = docs.join("performance.md");
        let old = fs::read_to_string(&page).unwrap();
        let [head, _, tail] = old.split(MARK).collect::<Vec<_>>()[..] else { panic!("no marks") };
        fs::write(page, [head, &report.figures(), tail].join(MARK)).unwrap();
    }
    ExitCode::from(u8::from(printed.contains(report::FAILED)))
}
