//! `list`, and what it shares with `status`.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use rethread::find::{Filter, Listing, Projects, Row};
use rethread::load::{self, Board, Scope};
use rethread::model::capsule::Capsule;
use rethread::model::error::Result;
use rethread::model::time::Time;
use rethread::workspace::Workspace;
use rethread::{hosts, phrase, system};
use serde_json::json;

use super::args::Coverage;
use super::terminal::Terminal;
use super::{board_until_exit, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// Also those that are done or discarded
    #[arg(long)]
    all: bool,
    /// Only those worked on since then: 90m, 3d, 2w, today, yesterday or a date
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<Time>,
    /// Only those that this agent CLI worked on last
    #[arg(long, value_name = "HOST")]
    host: Option<String>,
    /// Only those last worked on in this branch
    #[arg(long, value_name = "BRANCH")]
    branch: Option<String>,
    #[command(flatten)]
    coverage: Coverage,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: Arguments) -> Result<()> {
    let scope = if arguments.all { Scope::All } else { Scope::Open };
    let host = arguments.host.as_deref().map(hosts::find).transpose()?.map(|host| host.name());
    let filter = Filter { since: arguments.since, host, branch: arguments.branch };
    let show = |rows: &[Row], shows_projects| match rows {
        [] => terminal.say(phrase!("No tasks.", "Nenhuma tarefa.")),
        _ => table::print(terminal, rows, shows_projects),
    };
    if let Some(projects) = arguments.coverage.projects(workspace) {
        report_all(terminal, &projects, scope, &filter, |rows| show(rows, true));
        return Ok(());
    }
    let board = board_until_exit(workspace)?;
    let listed = system::threads::filter_map(&load::in_scope(workspace, &board, scope), |it| {
        Some((*it, Row::of(it))).filter(|(_, row)| filter.keeps(row))
    });
    let (capsules, rows): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
    report(terminal, &board, &capsules, || {
        terminal.problems(&board.problems);
        show(&rows, false);
    });
    Ok(())
}

/// The listing costs more than the table, so it is made only for JSON.
pub fn report(terminal: &Terminal, board: &Board, capsules: &[&Capsule], show: impl FnOnce()) {
    terminal.report(&terminal.json.then(|| Listing::of(board, capsules)), show);
}

/// As [`report`], for all projects.
pub fn report_all(
    terminal: &Terminal,
    projects: &Projects,
    scope: Scope,
    filter: &Filter,
    show: impl FnOnce(&[Row]),
) {
    if terminal.json {
        let (tasks, problems) = projects.reports(scope, filter);
        let mut listing = json!({"tasks": [], "problems": problems});
        listing["tasks"] = tasks.into();
        terminal.report(&listing, || {});
    } else {
        let (rows, problems) = projects.rows(scope, filter);
        terminal.problems(&problems);
        show(&rows);
        // The command exits now, and freeing many rows would delay that.
        std::mem::forget(rows);
    }
}

fn since(text: &str) -> std::result::Result<Time, &'static str> {
    let now = system::now().timestamp().to_zoned_datetime(TimeZone::system());
    let start_of = |day: Date| day.to_zoned_datetime(now.time_zone().clone()).ok();
    let by_calendar = || match text.to_lowercase().as_str() {
        "today" | "hoje" => start_of(now.date()),
        "yesterday" | "ontem" => start_of(now.date().yesterday().ok()?),
        text => match text.parse::<jiff::Span>() {
            Ok(span) => now.checked_sub(span.abs()).ok(),
            Err(_) => {
                let moment = text.parse::<jiff::civil::DateTime>().ok()?;
                moment.to_zoned_datetime(now.time_zone().clone()).ok()
            }
        },
    };
    Time::parse(text).or_else(|| Some(by_calendar()?.timestamp().into())).ok_or(
        "give a span such as 90m, 3d or 2w, or today, yesterday or a date such as 2026-09-14",
    )
}
