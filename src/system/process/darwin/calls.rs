//! The system calls. Each hands the kernel a buffer with its true size, and nothing else.
#![expect(unsafe_code, reason = "libc is the only way to these calls")]

use std::ffi::c_int;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::ptr::null_mut;
use std::time::Duration;

/// From `sys/proc_info.h`. libc lacks it.
const PROC_PIDFDVNODEPATHINFO: c_int = 2;

/// The value called `name`, or None if it takes more than `room` bytes or may not be read.
pub fn sysctl(name: &mut [c_int], room: usize) -> Option<Vec<u8>> {
    let (mut value, mut size) = (vec![0_u8; room], room);
    let (parts, buffer) = (name.len().try_into().ok()?, value.as_mut_ptr().cast());
    // SAFETY: `name` has `parts` numbers, `buffer` has `size` bytes, and no new value is given.
    let status =
        unsafe { libc::sysctl(name.as_mut_ptr(), parts, buffer, &mut size, null_mut(), 0) };
    value.truncate(size);
    (status == 0).then_some(value)
}

/// Up to `room` bytes of the kind `flavor`. Empty for another user's process.
pub fn about_process(pid: c_int, flavor: c_int, room: u32) -> Vec<u8> {
    // SAFETY: `filled` passes a buffer of `size` bytes.
    filled(room, |buffer, size| unsafe {
        libc::proc_pidinfo(pid, flavor, 0, buffer.as_mut_ptr().cast(), size)
    })
}

/// How many bytes the list of the process's descriptors may take.
pub fn room_for_descriptors(pid: c_int) -> u32 {
    // SAFETY: Given no buffer, the kernel only tells the size.
    let size = unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, null_mut(), 0) };
    size.try_into().unwrap_or_default()
}

/// A `vnode_fdinfowithpath`. Empty unless the descriptor is of a file or a device.
pub fn about_descriptor(pid: c_int, descriptor: c_int, room: u32) -> Vec<u8> {
    // SAFETY: `filled` passes a buffer of `size` bytes.
    filled(room, |buffer, size| unsafe {
        let buffer = buffer.as_mut_ptr().cast();
        libc::proc_pidfdinfo(pid, descriptor, PROC_PIDFDVNODEPATHINFO, buffer, size)
    })
}

/// `call` returns how many bytes it wrote, which is 0 if it failed.
fn filled(room: u32, call: impl FnOnce(&mut [u8], c_int) -> c_int) -> Vec<u8> {
    let mut buffer = vec![0; room as usize];
    let written = call(&mut buffer, room.try_into().unwrap_or_default());
    buffer.truncate(written.try_into().unwrap_or_default());
    buffer
}

pub fn session(pid: c_int) -> Option<u32> {
    // SAFETY: It takes and gives plain numbers.
    unsafe { libc::getsid(pid) }.try_into().ok()
}

/// Whether the process ended within `patience`. False at once if it cannot be watched.
pub fn wait_for_exit(pid: u32, patience: Duration) -> bool {
    // SAFETY: It takes nothing, and a descriptor that it gives is ours alone.
    let queue = unsafe {
        let queue = libc::kqueue();
        (queue >= 0).then(|| OwnedFd::from_raw_fd(queue))
    };
    let Some(queue) = queue else { return false };
    let wanted = libc::kevent {
        ident: pid as usize,
        filter: libc::EVFILT_PROC,
        flags: libc::EV_ADD | libc::EV_ONESHOT,
        fflags: libc::NOTE_EXIT,
        data: 0,
        udata: null_mut(),
    };
    let patience = libc::timespec {
        tv_sec: patience.as_secs().try_into().unwrap_or_default(),
        tv_nsec: patience.subsec_nanos().into(),
    };
    let mut seen = wanted;
    // SAFETY: Each of the two lists holds one event.
    let count = unsafe { libc::kevent(queue.as_raw_fd(), &wanted, 1, &mut seen, 1, &patience) };
    count == 1 && seen.flags & libc::EV_ERROR == 0
}
