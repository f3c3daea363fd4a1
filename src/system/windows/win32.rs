//! The few Windows calls that no maintained crate wraps. All of our `unsafe` code is here.
#![expect(unsafe_code, reason = "these calls have no safe wrapper")]

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, RawHandle};
use std::path::Path;
use std::ptr::{null_mut, without_provenance_mut};

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{
    CloseHandle, HANDLE_FLAG_INHERIT, INVALID_HANDLE_VALUE, LocalFree, SetHandleInformation,
};
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetKernelObjectSecurity, PROTECTED_DACL_SECURITY_INFORMATION,
    SE_DACL_PROTECTED, SECURITY_ATTRIBUTES, SetKernelObjectSecurity,
};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, FILE_BASIC_INFO, FileBasicInfo, GetFileInformationByHandleEx,
    LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, ReOpenFile, UnlockFile,
};
use windows_sys::Win32::System::IO::OVERLAPPED;
use windows_sys::Win32::System::Threading::PROCESS_BASIC_INFORMATION;

/// The upper half of the offset of the one byte that we lock. No file is that long.
const LOCKED_BYTE: u32 = 1 << 30;

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// Locks a byte far past the end of `file`, or fails at once.
pub fn lock(file: &File, flags: u32) -> io::Result<()> {
    let (flags, mut place) = (flags | LOCKFILE_FAIL_IMMEDIATELY, OVERLAPPED::default());
    place.Anonymous.Anonymous.OffsetHigh = LOCKED_BYTE;
    // SAFETY: The handle is open and synchronous, so `place` is not used after the call.
    check(unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) })
}

pub fn unlock(file: &File) -> io::Result<()> {
    // SAFETY: The handle is open.
    check(unsafe { UnlockFile(file.as_raw_handle(), 0, LOCKED_BYTE, 1, 0) })
}

/// Opens the same file anew, whatever has become of its name.
pub fn reopen(file: &File, access: u32, sharing: u32) -> io::Result<File> {
    // SAFETY: The handle is open.
    let handle = unsafe { ReOpenFile(file.as_raw_handle(), access, sharing, 0) };
    check((handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: The new handle is valid, and nothing else owns it.
    Ok(unsafe { File::from_raw_handle(handle) })
}

/// When the file's content or its name last changed, in Windows' ticks. 0 where that is not kept.
pub fn change_time(file: &File) -> io::Result<u64> {
    let mut info = FILE_BASIC_INFO::default();
    let (out, size) = ((&raw mut info).cast(), size_of_val(&info) as u32);
    // SAFETY: The handle is open, and `out` points to `size` bytes of the type that is asked for.
    check(unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, out, size) })?;
    Ok(info.ChangeTime.try_into().unwrap_or_default())
}

/// Makes a folder that has, from its first moment, the access rules which `sddl` spells.
pub fn make_folder(path: &Path, sddl: &str) -> io::Result<()> {
    let (path, sddl, mut rules) = (wide(path), wide(sddl), null_mut());
    // SAFETY: Both strings end in a zero. `rules` is used only once it is made, and freed once.
    unsafe {
        let parse = ConvertStringSecurityDescriptorToSecurityDescriptorW;
        check(parse(sddl.as_ptr(), SDDL_REVISION_1, &mut rules, null_mut()))?;
        let attributes = SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: rules,
            bInheritHandle: 0,
        };
        let made = check(CreateDirectoryW(path.as_ptr(), &attributes));
        LocalFree(rules);
        made
    }
}

/// A file's access rules, as the security descriptor that Windows wrote.
pub struct Rules(Vec<u32>);

impl Rules {
    /// `file` was opened with `READ_CONTROL`.
    pub fn of(file: &File) -> io::Result<Self> {
        let (handle, wanted, mut size) = (file.as_raw_handle(), DACL_SECURITY_INFORMATION, 0);
        // SAFETY: The handle is open. With no buffer, the call only tells the size.
        unsafe { GetKernelObjectSecurity(handle, wanted, null_mut(), 0, &mut size) };
        let mut words = vec![0; size as usize / 4 + 1];
        let out = words.as_mut_ptr().cast();
        // SAFETY: `out` points to at least `size` aligned bytes.
        check(unsafe { GetKernelObjectSecurity(handle, wanted, out, size, &mut size) })?;
        Ok(Self(words))
    }

    /// Whether they are the file's own, and take nothing from the folder above.
    pub fn are_own(&self) -> bool {
        // A descriptor begins with two bytes of its revision, and then two of flags.
        self.0.first().is_some_and(|head| head >> 16 & u32::from(SE_DACL_PROTECTED) != 0)
    }

    /// `file` was opened with `WRITE_DAC`.
    pub fn give_to(mut self, file: &File) -> io::Result<()> {
        let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        let rules = self.0.as_mut_ptr().cast();
        // SAFETY: The handle is open, and `rules` is a whole descriptor from `of`.
        check(unsafe { SetKernelObjectSecurity(file.as_raw_handle(), parts, rules) })
    }
}

/// The id that the process's parent had. Crates find it only by listing all processes, which would
/// cost each hook more than all its other work.
pub fn parent_of(process: &winsafe::HPROCESS) -> Option<u32> {
    let mut info = PROCESS_BASIC_INFORMATION::default();
    let (out, size) = ((&raw mut info).cast(), size_of_val(&info) as u32);
    // SAFETY: The handle is open, and `out` points to `size` bytes of the type that is asked for.
    let status = unsafe {
        NtQueryInformationProcess(process.ptr(), ProcessBasicInformation, out, size, null_mut())
    };
    info.InheritedFromUniqueProcessId.try_into().ok().filter(|_| status >= 0)
}

/// Keeps children from inheriting the handle with this number. False if there is no such handle.
pub fn keep_from_children(number: usize) -> bool {
    // SAFETY: The call checks the number itself, and neither closes nor uses the handle.
    unsafe { SetHandleInformation(without_provenance_mut(number), HANDLE_FLAG_INHERIT, 0) != 0 }
}

/// Closes one of the standard streams, which must not be used afterwards.
pub fn close_stream(stream: RawHandle) {
    // SAFETY: The standard library does not own these handles, and so never closes them again.
    unsafe { CloseHandle(stream) };
}
