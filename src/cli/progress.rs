//! A line that shows how far a long first reading has come, on a terminal only.

use std::sync::Mutex;
use std::time::Duration;

use console::Term;
use rethread::phrase;
use rethread::system::env::Env;
use rethread::workspace::ImportProgress;
use rethread::workspace::Workspace;

use super::terminal::fitted;

const QUIET_FOR: Duration = Duration::from_secs(1);
const REDRAWN_EVERY: Duration = Duration::from_millis(100);

/// How long the reading had taken when the line was last drawn.
static DRAWN: Mutex<Option<Duration>> = Mutex::new(None);

pub fn shown(workspace: Workspace) -> Workspace {
    if Term::stderr().is_term() { workspace.reporting_to(draw) } else { workspace }
}

fn draw(reading: ImportProgress) {
    let ImportProgress { elapsed, sessions, sessions_read, events, is_over } = reading;
    let Ok(mut drawn) = DRAWN.lock() else { return };
    let is_due = elapsed >= drawn.map_or(QUIET_FOR, |drawn| drawn + REDRAWN_EVERY);
    if is_over && drawn.take().is_some() {
        Term::stderr().clear_line().ok();
    } else if is_due && !is_over {
        *drawn = Some(elapsed);
        let line = phrase!(
            "Reading your agents' history: {sessions_read} of {sessions} sessions, {events} events",
            "Lendo o histórico dos agentes: {sessions_read} de {sessions} sessões, {events} eventos"
        );
        let screen = Term::stderr();
        let room = usize::from(screen.size().1).saturating_sub(1);
        let line = fitted(line.say(Env::current().language()), room);
        screen.clear_line().and_then(|()| screen.write_str(&line)).ok();
    }
}
