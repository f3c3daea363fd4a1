//! The kernel's records, as `sys/sysctl.h` and `sys/proc_info.h` lay them out on Arm and Intel.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::system::process::ProcessInfo;

/// The size of a `kinfo_proc`, and where its fields are.
pub const PROCESS_BYTES: usize = 648;
const START_SECONDS: usize = 0;
const STATE: usize = 36;
const PID: usize = 40;
const IGNORED_SIGNALS: usize = 232;
const NAME: std::ops::Range<usize> = 243..260;
const PARENT: usize = 560;
const TERMINAL: usize = 572;

const ZOMBIE: u8 = 5;
const NO_DEVICE: u32 = u32::MAX;
const PATH_BYTES: usize = 1024;

/// A record that holds a path.
pub struct WithPath {
    pub bytes: u32,
    path: usize,
}

/// A `proc_vnodepathinfo`.
pub const WORKING_FOLDER: WithPath = WithPath { bytes: 2352, path: 152 };
/// A `vnode_fdinfowithpath`.
pub const OPEN_FILE: WithPath = WithPath { bytes: 1200, path: 176 };

impl WithPath {
    pub fn path(&self, record: &[u8]) -> Option<PathBuf> {
        let path = until_nul(record.get(self.path..self.path + PATH_BYTES)?);
        (!path.is_empty()).then(|| OsStr::from_bytes(path).into())
    }
}

/// None for a process that has ended, and for the kernel itself, which is its own parent.
pub fn process(record: &[u8], session: impl Fn(u32) -> Option<u32>) -> Option<ProcessInfo> {
    let pid = number(record, PID).filter(|pid| *pid != 0)?;
    if *record.get(STATE)? == ZOMBIE {
        return None;
    }
    Some(ProcessInfo {
        pid,
        name: String::from_utf8_lossy(until_nul(record.get(NAME)?)).into_owned(),
        parent: number(record, PARENT)?,
        session: session(pid).unwrap_or_default(),
        tty: number(record, TERMINAL).filter(|it| *it != NO_DEVICE).unwrap_or_default().into(),
        started: u64::from_ne_bytes(*record.get(START_SECONDS..)?.first_chunk()?),
    })
}

/// A bit for each signal, the lowest for signal 1.
pub fn ignored_signals(record: &[u8]) -> Option<u64> {
    number(record, IGNORED_SIGNALS).map(u64::from)
}

/// The descriptors in a list of `proc_fdinfo` that are of files or devices.
pub fn file_descriptors(list: &[u8]) -> impl Iterator<Item = i32> {
    const VNODE: u32 = 1;
    let files = list.chunks_exact(8).filter(|entry| number(entry, 4) == Some(VNODE));
    files.filter_map(|entry| number(entry, 0)?.try_into().ok())
}

type Words<'a> = Vec<&'a [u8]>;

/// The arguments and the environment in a value of `KERN_PROCARGS2`. They follow the number of
/// arguments, the executable's path and some padding.
pub fn arguments_and_environment(value: &[u8]) -> Option<(Words<'_>, Words<'_>)> {
    let count = number(value, 0)? as usize;
    let words = value.get(4..)?.split(|byte| *byte == 0);
    let mut words = words.skip(1).skip_while(|word| word.is_empty());
    Some((words.by_ref().take(count).collect(), words.filter(|word| !word.is_empty()).collect()))
}

fn number(record: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*record.get(at..)?.first_chunk()?))
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|byte| *byte == 0).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(bytes: usize, fields: &[(usize, &[u8])]) -> Vec<u8> {
        let mut record = vec![0; bytes];
        fields.iter().for_each(|(at, field)| record[*at..][..field.len()].copy_from_slice(field));
        record
    }

    #[test]
    fn a_process_is_read_unless_it_has_ended_or_its_record_is_cut() {
        let fields: [(usize, &[u8]); 6] = [
            (0, &1_790_000_000_u64.to_ne_bytes()),
            (40, &71_u32.to_ne_bytes()),
            (232, &1_u32.to_ne_bytes()),
            (243, b"zsh\0in"),
            (560, &70_u32.to_ne_bytes()),
            (572, &(-1_i32).to_ne_bytes()),
        ];
        let mut live = record(PROCESS_BYTES, &fields);
        let read = |record: &[u8]| process(record, |pid| Some(pid - 2));
        let it = read(&live).unwrap();
        assert_eq!((it.pid, &*it.name, it.parent, it.session), (71, "zsh", 70, 69));
        assert_eq!((it.tty, it.started, ignored_signals(&live)), (0, 1_790_000_000, Some(1)));
        live[572..576].copy_from_slice(&0x1000_0003_u32.to_ne_bytes());
        assert_eq!(read(&live).unwrap().tty, 0x1000_0003);
        assert!((0..564).all(|bytes| read(&live[..bytes]).is_none()));
        live[36] = 5;
        assert!(read(&live).is_none() && read(&[0; PROCESS_BYTES]).is_none());
    }

    #[test]
    fn arguments_are_told_from_the_environment() {
        let value = [&3_u32.to_ne_bytes()[..], b"/usr/bin/env\0\0\0\0env\0\0A=1\0B=2\0\0"].concat();
        let (arguments, environment) = arguments_and_environment(&value).unwrap();
        assert_eq!(arguments, [&b"env"[..], b"", b"A=1"]);
        assert_eq!(environment, [b"B=2"]);
        assert_eq!(arguments_and_environment(b"\x01"), None);
    }

    #[test]
    fn open_files_are_told_from_sockets_and_have_their_paths() {
        let list = [[0, 1], [3, 2], [7, 1]].as_flattened().iter().map(|it: &u32| it.to_ne_bytes());
        assert_eq!(Vec::from_iter(file_descriptors(&Vec::from_iter(list.flatten()))), [0, 7]);
        for (kind, at) in [(OPEN_FILE, 176), (WORKING_FOLDER, 152)] {
            let record = record(kind.bytes as usize, &[(at, b"/private/tmp\0old")]);
            assert_eq!(kind.path(&record), Some("/private/tmp".into()));
            assert_eq!(kind.path(&[]), None);
        }
    }
}
