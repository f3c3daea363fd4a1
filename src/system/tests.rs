//! What must hold on every system, and is done differently on Windows.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::time::Duration;

use super::files::{self, FileId, Stamp};
use super::process::{self, Liveness, ProcessInfo};
use super::{access, lock, program};

const AT_ONCE: Duration = Duration::ZERO;

#[test]
fn a_locked_file_keeps_out_other_lockers_but_no_reader() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("journal");
    let mut holder = files::private().append(true).open(&path).unwrap();
    lock::exclusive(&holder, AT_ONCE).unwrap();
    holder.write_all(b"whole, torn").unwrap();
    files::shorten(&holder, 5).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"whole");
    let other = File::open(&path).unwrap();
    assert_eq!(lock::shared(&other, AT_ONCE).unwrap_err().kind(), ErrorKind::TimedOut);
    lock::unlock(&holder).unwrap();
    lock::shared(&other, AT_ONCE).unwrap();
    assert_eq!(lock::exclusive(&holder, AT_ONCE).unwrap_err().kind(), ErrorKind::TimedOut);
}

#[test]
fn an_announcement_lasts_as_long_as_the_child_that_was_given_it() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("chore");
    let file = files::private().write(true).open(&path).unwrap();
    lock::announce(&file, AT_ONCE).unwrap();
    // The child waits for its input to end.
    let mut child = std::process::Command::new("git")
        .arg("stripspace")
        .stdin(std::process::Stdio::piped())
        .stdout(file)
        .spawn()
        .unwrap();
    let is_over = |patience| lock::await_silence(&File::open(&path).unwrap(), patience).is_ok();
    assert!(!is_over(AT_ONCE));
    let identity = ProcessInfo::of(child.id()).unwrap().identity();
    assert_eq!(ProcessInfo::of(child.id()).unwrap().parent, std::process::id());
    assert!(process::all().any(|it| it.pid == child.id()));
    child.wait().unwrap();
    assert!(is_over(Duration::from_secs(60)));
    assert_eq!(process::liveness(&identity), Liveness::Gone);
}

#[test]
fn a_file_keeps_its_identity_as_it_grows_and_moves_but_not_when_it_is_replaced() {
    let scratch = tempfile::tempdir().unwrap();
    let (first, second) = (scratch.path().join("first"), scratch.path().join("second"));
    fs::write(&first, "a").unwrap();
    let (id, stamp) = (FileId::of(&first).unwrap(), Stamp::of(&first).unwrap());
    assert!(stamp.changed > super::now().minus(Duration::from_secs(3600)));
    assert!(stamp.changed <= super::now().plus(Stamp::CLOCK_LAG));
    fs::write(&first, "ab").unwrap();
    fs::rename(&first, &second).unwrap();
    assert!(FileId::of(&second) == Some(id) && Stamp::of(&second) != Some(stamp));
    files::replace_private(&second, b"ab").unwrap();
    assert!(FileId::of(&second) != Some(id));
}

#[test]
fn a_file_that_is_open_can_be_replaced() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("file");
    fs::write(&path, "old").unwrap();
    let reader = File::open(&path).unwrap();
    files::replace_private(&path, b"new").unwrap();
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert_eq!(fs::read(&path).unwrap(), b"new");
}

#[test]
fn a_private_folder_is_closed_to_others_but_not_to_us() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("private");
    for _ in 0..2 {
        files::make_private_folder(&folder).unwrap();
    }
    files::replace_private(&folder.join("file"), b"").unwrap();
    assert!(!files::is_open_to_others(&folder) && !access::is_denied(&folder.join("file")));
    assert!(access::free_bytes(&folder) > Some(0));
}

#[test]
fn a_shell_is_given_its_script_as_it_is() {
    let script = if cfg!(windows) { r#"echo "a  b"& exit 3"# } else { r#"echo '"a  b"'; exit 3"# };
    let output = program::own_shell(script).output().unwrap();
    assert_eq!((output.stdout.trim_ascii(), output.status.code()), (&br#""a  b""#[..], Some(3)));
}

#[cfg(windows)]
mod windows {
    use super::*;
    use crate::system::env::Env;

    #[test]
    fn an_ordinary_folder_is_open_to_others() {
        let scratch = tempfile::tempdir().unwrap();
        assert!(files::is_open_to_others(scratch.path()));
    }

    #[test]
    fn a_resolved_path_has_the_true_case_and_no_prefix_however_long_it_is() {
        let scratch = tempfile::tempdir().unwrap();
        let root = files::resolve(scratch.path());
        assert!(!root.to_str().unwrap().starts_with(r"\\?\"), "{root:?}");
        let deep = vec!["Folder-".repeat(10); 5].join("/");
        files::replace_via(None, &root.join(&deep).join("File"), b"", None).unwrap();
        let typed = format!("{}/{deep}/File", root.display()).to_lowercase();
        assert_eq!(*files::inside(&root, typed.as_ref()).unwrap(), format!("{deep}/File"));
    }

    #[test]
    fn npms_launcher_is_passed_by_and_any_other_is_run() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        let put = |name: &str, text: &str| fs::write(folder.join(name), text).unwrap();
        ["node.exe", "cli.js", "native.exe"].into_iter().for_each(|name| put(name, ""));
        put("native-agent.cmd", "@ECHO off\r\n\"%dp0%\\native.exe\"   %*\r\n");
        put("own-agent.cmd", "@native.exe --flag %*\r\n");
        put(
            "agent.cmd",
            "SET \"_prog=%dp0%\\node.exe\"\r\nSET \"_prog=node\"\r\n\
             endLocal & \"%_prog%\" --no-warnings \"%dp0%\\cli.js\" %*\r\n",
        );
        let env = Env::of(&[("PATH", folder.to_str().unwrap())]);
        let words = |name| {
            let command = program::named(name, &env);
            let words = [command.get_program()].into_iter().chain(command.get_args());
            let name = |it| std::path::Path::new(it).file_name().unwrap().to_ascii_lowercase();
            Vec::from_iter(words.map(name))
        };
        assert_eq!(words("agent"), ["node.exe", "--no-warnings", "cli.js"]);
        assert_eq!(words("native-agent"), ["native.exe"]);
        assert_eq!(words("own-agent"), ["own-agent.cmd"]);
    }

    #[test]
    fn the_folders_are_those_that_windows_names() {
        let env =
            Env::of(&[("HOME", r"H:\"), ("USERPROFILE", r"C:\me"), ("LOCALAPPDATA", r"C:\l")]);
        assert_eq!(env.home(), Some(r"C:\me".into()));
        assert_eq!(env.cache_folder(), Some(r"C:\l\rethread\cache".into()));
    }
}
