//! What the tests must do in one way on Unix, and in another on Windows.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rethread::system::env::Env;
use rethread::system::{executable, files};

const BINARY: &str = env!("CARGO_BIN_EXE_rethread");

pub fn symlink(target: impl AsRef<Path>, link: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(target, link),
        _ => {
            use std::os::windows::fs::{symlink_dir, symlink_file};
            if target.as_ref().is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
        }
    }
}

/// Of a mode, Windows keeps only whether the file may be written.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    cfg_select! {
        unix => std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, mode),
        _ => permissions.set_readonly(mode & 0o200 == 0),
    }
    fs::set_permissions(path, permissions)
}

/// On Windows a file is as private as its folder.
pub fn is_private(file: &Path) -> bool {
    match cfg!(windows) {
        true => !files::is_open_to_others(file.parent().unwrap()),
        false => files::Stamp::of(file).unwrap().mode == 0o600,
    }
}

/// Puts the binary in `folder`. On Windows a link needs a privilege.
pub fn install_in(folder: &Path) {
    let name = folder.join(executable::NAME);
    match cfg!(windows) {
        true => fs::copy(BINARY, name).map(drop).unwrap(),
        false => symlink(BINARY, &name).unwrap(),
    }
}

/// A `PATH` of `first` and the system's own tools. On Windows the POSIX ones are git's.
pub fn search_path(first: PathBuf) -> OsString {
    let env = Env::current();
    let rest = if cfg!(windows) {
        let beside = |program| Some(env.which(program)?.parent()?.to_owned());
        let git = beside("git").unwrap();
        let posix = git.ancestors().map(|top| top.join("usr/bin")).find(|it| it.is_dir());
        posix.into_iter().chain([git]).chain(beside("cmd")).collect()
    } else {
        vec!["/usr/bin".into(), "/bin".into()]
    };
    std::env::join_paths([first].into_iter().chain(rest)).unwrap()
}
