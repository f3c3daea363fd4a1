//! The `.cmd` files by which npm puts a program on `PATH`. `cmd` takes no argument with a line
//! break and no line above 8,191 characters, so we start what the file would start.

use std::path::Path;
use std::process::Command;

use crate::system::env::Env;

/// How the file names its own folder, and the interpreter that it has chosen.
const FOLDER: &str = r"%dp0%\";
const INTERPRETER: &str = r#""%_prog%""#;

/// What the launcher at `path` runs. None for a file that npm did not write.
pub fn target(path: &Path, env: &Env) -> Option<Command> {
    let is_script = path.extension()?.eq_ignore_ascii_case("cmd");
    let (text, folder) = (is_script.then(|| std::fs::read_to_string(path))?.ok()?, path.parent()?);
    let call = text.trim_end().lines().last()?.strip_suffix("%*")?.trim_end();
    let (before, script) = call.strip_suffix('"')?.rsplit_once('"')?;
    let script = Some(folder.join(script.strip_prefix(FOLDER)?)).filter(|it| it.is_file())?;
    if before.is_empty() {
        return Some(Command::new(script));
    }
    // The file prefers an interpreter that lies beside it, and then names the one on `PATH`.
    let name = text.rsplit_once(r#"SET "_prog="#)?.1.split('"').next()?;
    let beside = Some(folder.join(format!("{name}.exe"))).filter(|it| it.is_file());
    let options = before.rsplit_once(INTERPRETER)?.1;
    let sets_variables = text.lines().any(|line| line.starts_with("@SET"));
    let mut command = Command::new(beside.or_else(|| env.which(name))?);
    command.args(options.split_whitespace()).arg(script);
    (!sets_variables).then_some(command)
}
