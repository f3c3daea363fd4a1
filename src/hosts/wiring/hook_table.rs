//! Our entries in the `hooks` table that several hosts share the layout of.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{Settings, Shape};
use super::{Installed, Installer};
use crate::hosts::{self, Host};
use crate::model::error::{Error, ErrorKind, Result};
use crate::phrase;
use crate::shell::program_word;
use crate::system::executable::{NAME, is_our_name};

const FOR_ALL_PROJECTS: &str = "--user";
const PART: &str = "--part";
/// What bash and PowerShell both take for "succeed, whatever happened".
const SUCCEED: &str = "; exit 0";
/// A file with a flat table must say which version of the format it has.
const VERSION: &str = "version";

/// An event's name, and the entry that says what to run on it.
pub type Handler = (&'static str, Value);

/// What a handler prints when the binary did not run. It is JSON, as Cursor takes any other output
/// for a refusal.
const WARNING: &str = r#"echo '{"systemMessage":"rethread failed. Try: rethread doctor"}'"#;
/// The same, where the hook may also be run by a host that wants to be told to go ahead.
const WARNING_FOR_GUESTS: &str =
    r#"echo '{"systemMessage":"rethread failed. Try: rethread doctor","permission":"allow"}'"#;

/// The shell line that runs our hook by `binary`.
pub fn command(binary: &Path, host: &str) -> Result<String> {
    line(binary, host, "")
}

/// The same, for a hook that is to act in projects that never opted in.
pub fn command_for_all_projects(binary: &Path, host: &str) -> Result<String> {
    line(binary, host, &format!(" {FOR_ALL_PROJECTS}"))
}

/// The same, for one of the handlers that share a long answer. A host runs equal lines only once.
pub fn command_for_part(binary: &Path, host: &str, part: usize) -> Result<String> {
    line(binary, host, &option_for(part))
}

fn option_for(part: usize) -> String {
    if part == 1 { String::new() } else { format!(" {PART} {part}") }
}

fn line(binary: &Path, host: &str, option: &str) -> Result<String> {
    if cfg!(windows) {
        windows_line(binary, host, option)
    } else {
        posix_line(binary, host, option)
    }
}

/// Hosts on Windows use Git Bash, PowerShell or `cmd`, by what is installed, and those share no way
/// to test for a file. So the line is a bare call, which means the same to all three. No host that
/// needs [`SUCCEED`] uses `cmd`.
fn windows_line(binary: &Path, host: &str, option: &str) -> Result<String> {
    // Only by its name could we know the line for ours again.
    let path = binary.to_str().filter(|_| is_our_name(binary)).ok_or_else(|| {
        let shown = binary.display();
        let message = phrase!(
            "{shown} cannot be named in a hook: the path must be Unicode and end in {NAME}",
            "{shown} não pode constar de um hook: o caminho deve ser Unicode e terminar em {NAME}"
        );
        Error::new(ErrorKind::Refused, message).hint(phrase!("Rename it.", "Renomeie-o."))
    })?;
    let must_succeed = hosts::named(host).is_some_and(|host| host.hooks.is_failure_a_refusal);
    let end = if must_succeed { SUCCEED } else { "" };
    Ok(format!("{} hook {host}{option}{end}", program_word(path, '"')))
}

/// This line tries `PATH` if `binary` is gone. It always exits 0, since hosts take other codes for a
/// refusal: Copilot any of them. A host may run it in the user's own shell, and fish skips the `||`
/// after a command that it cannot find.
fn posix_line(binary: &Path, host: &str, option: &str) -> Result<String> {
    let quoted = binary.to_str().and_then(|path| shlex::try_quote(path).ok()).ok_or_else(|| {
        let shown = binary.display();
        let message = phrase!(
            "{shown} cannot be named in a settings file: the path is not UTF-8",
            "{shown} não pode constar de um arquivo de configuração: o caminho não é UTF-8"
        );
        Error::new(ErrorKind::Refused, message)
            .hint(phrase!("Move rethread to another folder.", "Mova o rethread para outra pasta."))
    })?;
    let is_wary_guest = |other: &&Host| {
        other.go_ahead().is_some() && other.hooks.guest.as_ref().is_some_and(|it| it.of == host)
    };
    let on_failure = match hosts::named(host).and_then(Host::go_ahead) {
        _ if option.contains(PART) => "true".to_owned(),
        Some(go_ahead) => format!("echo '{go_ahead}'"),
        None if hosts::HOSTS.iter().any(is_wary_guest) => WARNING_FOR_GUESTS.to_owned(),
        None => WARNING.to_owned(),
    };
    let hook = format!("hook {host}{option}");
    let on_path = format!("rethread {hook} || {on_failure}");
    Ok(format!("[ -x {quoted} ] && {quoted} {hook} && exit; {on_path}{SUCCEED}"))
}

/// The table that holds only `handlers`.
pub fn of(handlers: &[Handler]) -> Value {
    let groups = |event: &str| {
        let own = handlers.iter().filter(|(its, _)| *its == event);
        Value::from_iter(own.map(|(_, handler)| json!({ "hooks": [handler] })))
    };
    handlers.iter().map(|(event, _)| (*event, groups(event))).collect()
}

/// Leaves `settings` with just these handlers of ours. One that is already there keeps its place,
/// because Codex ties the user's trust to it.
pub fn install(settings: &mut Settings, host: &str, handlers: &[Handler]) -> Result<()> {
    settings.expect(&["hooks"], Shape::Object)?;
    let is_flat = is_flat(host);
    let lacks_all = ["hooks", VERSION].iter().all(|key| settings.get(&[key]).is_none());
    let mut present = Vec::new();
    // We go backwards, so that a removal does not shift the entries that are still to be visited.
    for found in ours(settings, host).into_iter().rev() {
        let place = ["hooks", &found.event, &found.group, "hooks", &found.index];
        let place = if is_flat { &place[..3] } else { &place };
        let wanted = handlers.iter().find(|wanted| found.stands_for(wanted));
        match wanted.filter(|wanted| !present.contains(wanted)) {
            Some(wanted) => {
                settings.set(place, wanted.1.clone())?;
                present.push(wanted);
            }
            None if found.is_alone => settings.remove(&place[..3])?,
            None => settings.remove(place)?,
        }
    }
    for (event, handler) in handlers.iter().filter(|wanted| !present.contains(wanted)) {
        let entry = if is_flat { handler.clone() } else { json!({ "hooks": [handler] }) };
        settings.push(&["hooks", event], entry)?;
    }
    if is_flat && lacks_all && !handlers.is_empty() {
        settings.set(&[VERSION], json!(1))?;
    }
    Ok(())
}

pub fn uninstall(settings: &mut Settings, host: &str) -> Result<()> {
    if is_flat(host) && has_our_version(settings, host)? {
        settings.remove(&[VERSION])?;
    }
    install(settings, host, &[])
}

fn is_flat(host: &str) -> bool {
    hosts::named(host).is_some_and(|host| host.hooks.has_flat_table)
}

/// We add the version only with the table, and after it. It stays if the table does.
fn has_our_version(settings: &Settings, host: &str) -> Result<bool> {
    let root = settings.get(&[]).unwrap_or_default();
    let keys = root.as_object().into_iter().flat_map(|it| it.keys());
    let follows_table = keys.skip_while(|key| *key != "hooks").any(|key| key == VERSION);
    let mut trial = Settings::open(settings.path())?;
    install(&mut trial, host, &[])?;
    Ok(follows_table && trial.get(&["hooks"]).is_none())
}

/// Whether `settings` runs our hook on each of the host's events.
pub fn covers(settings: &Settings, host: &Host) -> bool {
    let found = ours(settings, host.name);
    let is_covered = |event| found.iter().any(|it| it.matches_all && it.event == event);
    host.hooks.events.iter().all(|(event, _)| is_covered(*event))
}

/// Our hooks in the settings file at `path`, if it can be read and has any.
pub fn installed(path: PathBuf, host: &str, by: Installer) -> Option<Installed> {
    let first = ours(&Settings::open(&path).ok()?, host).into_iter().next()?;
    Some(Installed { file: path, by, binary: binary_in(first.handler["command"].as_str()?) })
}

/// The executable that a `line` of ours names. None if it leaves that to `PATH`.
pub fn binary_in(line: &str) -> Option<PathBuf> {
    let binary = shlex::split(line)?.into_iter().find(|word| word != "[" && word != "-x")?;
    // A line on Windows has slashes, where the entry of our MCP server has backslashes.
    (binary != "rethread").then(|| binary.replace('/', MAIN_SEPARATOR_STR).into())
}

/// Whether a `line` of ours acts in projects that never opted in.
pub fn is_for_all_projects(line: &str) -> bool {
    line.split([' ', ';']).any(|word| word == FOR_ALL_PROJECTS)
}

/// One of our handlers, and its place in the table.
pub struct WiredHandler {
    pub event: String,
    pub group: String,
    pub index: String,
    pub handler: Value,
    /// Its group holds no other handler.
    is_alone: bool,
    matches_all: bool,
}

impl WiredHandler {
    /// Whether it does the job of the `wanted` handler of an event, however it is worded.
    pub fn stands_for(&self, (event, wanted): &Handler) -> bool {
        let part = |handler: &Value| part_of(handler["command"].as_str().unwrap_or_default());
        self.matches_all && self.event == *event && part(&self.handler) == part(wanted)
    }

    pub fn is_for_all_projects(&self) -> bool {
        self.handler["command"].as_str().is_some_and(is_for_all_projects)
    }
}

pub fn ours(settings: &Settings, host: &str) -> Vec<WiredHandler> {
    let table = settings.get(&["hooks"]).unwrap_or_default();
    let mut found = Vec::new();
    for (event, groups) in table.as_object().into_iter().flatten() {
        for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
            let handlers = match is_flat(host) {
                true => std::slice::from_ref(group),
                false => group["hooks"].as_array().map_or(&[][..], Vec::as_slice),
            };
            let ours = handlers.iter().enumerate().filter(|(_, handler)| {
                handler["command"].as_str().is_some_and(|command| is_ours(command, host))
            });
            found.extend(ours.map(|(index, handler)| WiredHandler {
                event: event.clone(),
                group: group_index.to_string(),
                index: index.to_string(),
                handler: handler.clone(),
                is_alone: handlers.len() == 1,
                matches_all: matches!(group["matcher"].as_str(), None | Some("" | "*")),
            }));
        }
    }
    found
}

fn part_of(line: &str) -> usize {
    let named =
        line.rsplit_once(&format!(" {PART} ")).and_then(|(_, rest)| rest.split([' ', ';']).next());
    named.and_then(|number| number.parse().ok()).unwrap_or(1)
}

/// Whether `line` only runs our hook, as we on any system or a person would write that. A line that
/// does anything more is the user's.
pub fn is_ours(line: &str, host: &str) -> bool {
    let words = shlex::split(line.strip_suffix(SUCCEED).unwrap_or(line)).unwrap_or_default();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["[", "-x", binary, ..] => [option_for(part_of(line)), format!(" {FOR_ALL_PROJECTS}")]
            .iter()
            .flat_map(|option| posix_line(Path::new(binary), host, option))
            .any(|ours| ours == line || as_first_released(&ours).as_deref() == Some(line)),
        [binary, "hook", name]
        | [binary, "hook", name, FOR_ALL_PROJECTS]
        | [binary, "hook", name, PART, _] => name == host && is_our_name(Path::new(binary)),
        _ => false,
    }
}

/// How version 0.1.0 wrote the same `line`.
fn as_first_released(line: &str) -> Option<String> {
    let (named, on_path) = line.rsplit_once(" && exit; ")?;
    let (test, named) = named.split_once(" ] && ")?;
    Some(format!("{test} ] && exec {named}; {} || exit 1", on_path.split_once(" || ")?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BINARY: &str = "C:/Program Files/rethread.exe";

    #[test]
    fn a_windows_line_is_a_bare_call() {
        let line = |host| windows_line(Path::new(BINARY), host, "").unwrap();
        assert_eq!(line("kimi"), r#"C:/"Program Files"/rethread.exe hook kimi"#);
        assert_eq!(line("copilot"), r#"C:/"Program Files"/rethread.exe hook copilot; exit 0"#);
        assert!(windows_line(Path::new("C:/other.exe"), "kimi", "").is_err());
    }

    #[test]
    fn the_lines_of_each_system_are_read_on_all() {
        let options = [("", 1, false), (" --part 3", 3, false), (" --user", 1, true)];
        for write in [windows_line, posix_line] {
            for host in ["claude", "codex", "cursor"] {
                for (option, part, is_for_all) in options {
                    let line = write(Path::new(BINARY), host, option).unwrap();
                    assert!(is_ours(&line, host) && !is_ours(&format!("{line}; ls"), host));
                    assert_eq!((part_of(&line), is_for_all_projects(&line)), (part, is_for_all));
                    assert_eq!(binary_in(&line), Some(BINARY.into()));
                }
            }
        }
    }
}
