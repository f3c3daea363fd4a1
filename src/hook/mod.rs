//! The door for hosts. Whatever goes wrong here, the agent goes on: the exit code is always 0.

pub mod chores;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rethread::deliver;
use rethread::model::error::{AtPath, Error, ErrorKind, Result};
use rethread::model::id::JournalId;
use rethread::system::env::Env;
use rethread::system::executable::HookCopy;
use rethread::system::preferences::Mode;
use rethread::system::{self};
use rethread::workspace::Workspace;
use rethread::{hosts, phrase};

/// A payload holds at most one file and one tool's output.
const LARGEST_PAYLOAD: u64 = 64 * 1024 * 1024;

/// What is known of a call so far, for when it ends early.
struct Progress {
    /// The host's working folder, so that a fault is logged in the right project.
    folder: PathBuf,
    /// What the host must still be told, so that it goes on.
    go_ahead: Option<&'static str>,
}

/// Answers one hook call. `user_wide` says that the user wired this hook for all their projects,
/// and `part` which of the event's handlers this is.
pub fn run(host: &str, user_wide: bool, part: u32) -> ExitCode {
    let env = Env::current();
    let go_ahead = hosts::named(host).and_then(hosts::Host::go_ahead);
    let mut progress = Progress { folder: PathBuf::from("."), go_ahead };
    let attempt = || answer(host, user_wide, part, &env, &mut progress);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt));
    if let Some(go_ahead) = progress.go_ahead {
        writeln!(io::stdout(), "{go_ahead}").ok();
    }
    let fault = match outcome {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => error.to_string(),
        Err(_) => "the hook panicked; this is a bug in rethread".to_owned(),
    };
    keep_fault(&progress.folder, env, &fault);
    ExitCode::SUCCESS
}

fn answer(
    wired: &str,
    user_wide: bool,
    part: u32,
    env: &Env,
    progress: &mut Progress,
) -> Result<()> {
    let payload = read_payload()?;
    let input = hosts::find(wired).and_then(|wired| wired.identify_caller(&payload, part, env));
    if let Ok(Some(input)) = &input {
        progress.go_ahead = input.host.go_ahead();
    }
    if env.mode() == Mode::Off {
        return Ok(());
    }
    let Some(input) = input? else { return Ok(()) };
    let (host, Some(part)) = (input.host, input.handler) else { return Ok(()) };
    let Some(call) = input.read(env)? else { return Ok(()) };
    progress.folder.clone_from(&call.cwd);
    let workspace = deliver::workspace_of(&call, env.clone())?;
    let is_opted_in =
        || user_wide || !host.wires_per_user() || workspace.store.has_flag(host.name());
    if !workspace.may_record() || !is_opted_in() {
        return Ok(());
    }
    if part == 1 && matches!(call.moment, hosts::Moment::SessionStart(_)) {
        HookCopy::invite_update(env);
    }
    let session = JournalId::new(host.name(), &call.session);
    let asked = system::now();
    let mut reaction = deliver::react(workspace.clone(), &session, &call, &payload, part)?;
    // A look that cannot be started must not cost the agent its answer.
    let looked = reaction.look.map_or(Ok(()), |it| chores::start_look(&workspace, &session, &it));
    if reaction.may_have_discarded && reaction.reply == hosts::Reply::default() {
        reaction.reply = deliver::tell_of_discard(&workspace, &session, &call)?;
    }
    if reaction.reply != hosts::Reply::default() {
        progress.go_ahead = None;
        writeln!(io::stdout(), "{}", host.write_reply(&call, &reaction.reply))
            .at(Path::new("standard output"))?;
    }
    if reaction.needs_settling {
        chores::start_settling(&workspace, &session, asked)?;
    }
    reaction.fault.map_or(looked, Err)
}

fn read_payload() -> Result<String> {
    let mut payload = Vec::with_capacity(16 * 1024);
    io::stdin()
        .take(LARGEST_PAYLOAD + 1)
        .read_to_end(&mut payload)
        .at(Path::new("standard input"))?;
    if payload.len() as u64 > LARGEST_PAYLOAD {
        let limit = LARGEST_PAYLOAD >> 20;
        let message = phrase!(
            "a payload is larger than the limit of {limit} MiB",
            "uma entrada passa do limite de {limit} MiB"
        );
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(String::from_utf8_lossy(&payload).into_owned())
}

pub fn keep_fault(folder: &Path, env: Env, fault: &str) {
    writeln!(io::stderr(), "rethread: {}", rethread::model::text::Text::short(fault)).ok();
    if let Some(workspace) =
        Workspace::open(folder, env).ok().filter(|workspace| workspace.store.exists())
    {
        workspace.store.note_fault(fault).ok();
    }
}
