//! A line that shows how far a long first reading has come, on a terminal only.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use console::Term;
use indicatif::{ProgressBar, ProgressStyle};
use rethread::phrase;
use rethread::system::env::Env;
use rethread::workspace::{ImportProgress, Workspace};

const QUIET_FOR: Duration = Duration::from_secs(1);

/// Dropping the bar wipes its line.
static LINE: Mutex<Option<ProgressBar>> = Mutex::new(None);
static IS_HIDDEN: AtomicBool = AtomicBool::new(false);

/// For a caller that takes over the screen while the reading goes on.
pub fn hide() {
    IS_HIDDEN.store(true, Ordering::Relaxed);
    if let Ok(mut line) = LINE.lock() {
        *line = None;
    }
}

pub fn shown(workspace: Workspace) -> Workspace {
    if Term::stderr().is_term() { workspace.reporting_to(draw) } else { workspace }
}

fn draw(reading: ImportProgress) {
    let ImportProgress { elapsed, sessions, sessions_read, events, is_over } = reading;
    let Ok(mut line) = LINE.lock() else { return };
    if is_over || IS_HIDDEN.load(Ordering::Relaxed) {
        *line = None;
    } else if elapsed >= QUIET_FOR {
        let text = phrase!(
            "Reading your agents' history: {sessions_read} of {sessions} sessions, {events} events",
            "Lendo o histórico dos agentes: {sessions_read} de {sessions} sessões, {events} eventos"
        );
        let style = || ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
        line.get_or_insert_with(|| ProgressBar::no_length().with_style(style()))
            .set_message(text.say(Env::current().language()).to_owned());
    }
}
