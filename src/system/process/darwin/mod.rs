//! Asking the kernel of macOS about processes. `calls` fetches bytes, and `records` reads them.
//!
//! No crate gives a process's terminal or open files without Apple's SDK at build time.

#[cfg(target_os = "macos")]
pub mod calls;
pub mod records;

/// Linux runs this too, so that both systems are held to the same answers.
#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::Read;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use crate::system::files::resolve;
    use crate::system::process::{self, ProcessInfo, kernel};

    #[test]
    fn the_kernel_tells_of_a_child_until_it_ends() {
        let scratch = tempfile::tempdir().unwrap();
        let (folder, script) = (resolve(scratch.path()), "exec >&-; read _ <&2");
        let file = folder.join("input");
        std::fs::write(&file, "").unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(&folder).stdin(File::open(&file).unwrap());
        let (gate, opener) = std::io::pipe().unwrap();
        let mut child = shell.stdout(Stdio::piped()).stderr(gate).spawn().unwrap();
        child.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();

        let it = process::all().find(|it| it.pid == child.id()).unwrap();
        assert!(it.is_shell() && it.parent == std::process::id());
        assert_eq!(it.session, ProcessInfo::of(it.parent).unwrap().session);
        assert_eq!(it.arguments()[1..], ["-c", script]);
        assert!(it.has_open(&file) && !it.has_open(&folder.join("other")));
        assert_eq!(it.last_input(), file.metadata().unwrap().accessed().ok());
        assert_eq!(it.folder(), Some(folder));
        assert!(ProcessInfo::of(1).is_some(), "another user's process is seen too");

        assert!(!kernel::wait_for_exit(it.pid, Duration::from_millis(1)));
        drop(opener);
        child.wait().unwrap();
        assert!(ProcessInfo::of(it.pid).is_none());
    }
}
