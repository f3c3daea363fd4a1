//! `run`.

mod closing;
mod screen;

use std::process::ExitCode;
use std::time::Duration;

use rethread::model::error::{Error, ErrorKind, Result};
use rethread::model::text::Text;
use rethread::run::{self, Agent, Limits, Order, Plan, RunEvent, Watcher};
use rethread::system::env::Env;
use rethread::workspace::Workspace;
use rethread::{phrase, system};
use screen::Screen;

use super::args::TaskName;
use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    task: TaskName,
    /// The agent CLIs to use; a later one takes over when an earlier one hits a limit
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    agent: Vec<String>,
    /// What to do; starts a new task, unless one is named
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = non_empty)]
    prompt: Option<String>,
    /// A command that must pass for the task to be done; repeatable
    #[arg(long, value_name = "CMD", value_parser = non_empty)]
    verify: Vec<String>,
    /// The most attempts over the task's life, earlier runs included
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    max_attempts: u32,
    /// Stop after this many attempts in a row that change nothing
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    max_fruitless: u32,
    /// Stop after a span such as 90m, or at a time of day such as 07:30
    #[arg(long, value_name = "WHEN", default_value = "8h", value_parser = deadline)]
    deadline: Duration,
    /// Take a host for hung when it prints nothing for this long
    #[arg(long, value_name = "SPAN", default_value = "30m", value_parser = span)]
    hung_after: Duration,
    /// Ask the agent to save when its context is this full
    #[arg(long, value_name = "PERCENT", default_value_t = 80, value_parser = clap::value_parser!(u8).range(1..=100))]
    cycle_at: u8,
    /// How long it then has to save
    #[arg(long, value_name = "SPAN", default_value = "5m", value_parser = span)]
    save_within: Duration,
    /// Do not wait for a reset that an earlier run recorded
    #[arg(long)]
    now: bool,
    /// Take the task from a session that is still running it
    #[arg(long)]
    take_over: bool,
    /// For the first host; another `--` begins those of the next
    #[arg(last = true, value_name = "HOST ARGS")]
    host_arguments: Vec<String>,
}

pub fn run(
    workspace: &Workspace,
    terminal: &Terminal,
    mut arguments: Arguments,
) -> Result<ExitCode> {
    if arguments.agent.is_empty() {
        arguments.agent.push(workspace.env.preferences().agent.clone().ok_or_else(|| {
            let message = phrase!("no agent CLI was named", "nenhum agente foi indicado");
            Error::new(ErrorKind::Usage, message).hint(phrase!(
                "Add --agent HOST, or set `agent` in rethread's config.toml.",
                "Acrescente --agent HOST, ou defina `agent` no config.toml do rethread."
            ))
        })?);
    }
    let rerun = closing::RerunCommand::of(&arguments);
    let mut screen = Screen::new(terminal);
    let consent = |commands: &[Text]| {
        if terminal.is_interactive() && !terminal.yes && !workspace.is_asked_by_agent() {
            terminal.say(phrase!(
                "The plan has these checks, which will run after each attempt:",
                "O plano tem estas verificações, que rodarão após cada tentativa:"
            ));
            commands.iter().for_each(|command| terminal.text(&format!("  {command}")));
        }
        !workspace.is_asked_by_agent() && terminal.confirm(phrase!("Allow them?", "Permiti-las?"))
    };
    let report =
        match run::supervise(workspace, plan(&workspace.env, arguments)?, &mut screen, consent) {
            Ok(report) => report,
            Err(error) => {
                screen.fail(&error);
                return Ok(ExitCode::from(if error.kind == ErrorKind::NeedsConsent {
                    4
                } else {
                    1
                }));
            }
        };
    screen.event(&RunEvent::Report(&report));
    closing::show(&mut screen, &report, rerun);
    Ok(ExitCode::from(report.stop_reason.exit_code()))
}

fn plan(env: &Env, arguments: Arguments) -> Result<Plan> {
    let mut groups = arguments.host_arguments.split(|argument| argument == "--");
    let agent =
        |name: &String| Agent::new(name.trim(), groups.next().unwrap_or_default().to_vec(), env);
    let agents = arguments.agent.iter().map(agent).collect::<Result<_>>()?;
    if groups.next().is_some() {
        let message = phrase!(
            "there are more groups of host arguments than hosts",
            "há mais grupos de argumentos do que agentes"
        );
        return Err(Error::new(ErrorKind::Usage, message).hint(phrase!(
            "Each `--` begins the arguments of the next host in --agent.",
            "Cada `--` inicia os argumentos do próximo agente em --agent."
        )));
    }
    let limits = Limits {
        attempts: arguments.max_attempts,
        fruitless: arguments.max_fruitless,
        deadline: system::now().plus(arguments.deadline),
        silence: arguments.hung_after,
        context_percent: arguments.cycle_at,
        save_within: arguments.save_within,
    };
    let Arguments { task, prompt, verify, take_over, now, .. } = arguments;
    let order = Order { task: task.id, prompt, verify, take_over, consented: Vec::new() };
    Ok(Plan { order, agents, limits, ignore_resets: now })
}

fn non_empty(text: &str) -> std::result::Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

fn span(text: &str) -> std::result::Result<Duration, &'static str> {
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let span = text.to_lowercase().parse::<jiff::Span>().and_then(|it| it.to_duration(days));
    let span = span.ok().and_then(|it| Duration::try_from(it).ok()).filter(|it| !it.is_zero());
    span.ok_or("give a span with its unit, such as 45s, 90m or 1h30m")
}

fn deadline(text: &str) -> std::result::Result<Duration, &'static str> {
    let until_next = |clock: jiff::civil::Time| {
        let now = system::now().timestamp().to_zoned_datetime(jiff::tz::TimeZone::system());
        let day = if clock > now.time() { now.date() } else { now.date().tomorrow().ok()? };
        let then = day.to_datetime(clock).to_zoned_datetime(now.time_zone().clone()).ok()?;
        Duration::try_from(then.duration_since(&now)).ok()
    };
    let by_clock = jiff::civil::Time::strptime("%H:%M", text).ok().and_then(until_next);
    by_clock
        .or(span(text).ok())
        .ok_or("give a span such as 90m or 8h, or a time of day such as 07:30")
}
