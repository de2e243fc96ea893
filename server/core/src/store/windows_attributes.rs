//! `attributes` for Windows, where a file has no mode, but an access list and alternate data streams to copy.
//!
//! `ReplaceFileW` would keep both, but it works in steps, and a kill between them leaves no file at the path.
#![expect(unsafe_code, reason = "the standard library has no way to read either")]

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::{io, ptr};

use cap_std::fs::{Dir, Metadata};
use widestring::{U16CStr, U16CString};
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_HANDLE_EOF, ERROR_INVALID_FUNCTION, ERROR_INVALID_PARAMETER, ERROR_NOT_SUPPORTED,
    INVALID_HANDLE_VALUE,
};
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW};
use windows_sys::Win32::Storage::FileSystem::{
    FindClose, FindFirstStreamW, FindNextStreamW, FindStreamInfoStandard, WIN32_FIND_STREAM_DATA,
};

use crate::change::{Attributes, Mode};

const MAIN_STREAM: &str = "::$DATA";

pub fn mode_of(_metadata: &Metadata) -> Mode {
    Mode::Default
}

pub fn set_mode(_file: &File, _mode: Mode) -> io::Result<()> {
    Ok(())
}

pub fn is_another_users(_metadata: &Metadata) -> bool {
    false
}

pub fn is_mount_point(_file: &File) -> bool {
    false
}

pub fn copy(old: &File, new: &File) -> io::Result<()> {
    new.set_permissions(old.metadata()?.permissions())
}

pub fn to_record(_file: &File) -> io::Result<Option<Attributes>> {
    Ok(None)
}

pub fn give(_file: &File, _wanted: &Attributes, _mode: Mode) -> io::Result<()> {
    Ok(())
}

/// The rename itself is refused.
pub fn may_write(_folder: &Dir, _name: &OsStr) -> bool {
    true
}

pub fn copy_access_list_and_streams(old: &Path, new: &Path) -> io::Result<()> {
    copy_access_list(old, new)?;
    copy_streams(old, new)
}

fn copy_access_list(old: &Path, new: &Path) -> io::Result<()> {
    let (old, new) = (wide_path(old)?, wide_path(new)?);
    let mut size = 0;
    // SAFETY: with no buffer, it only writes the size that it needs.
    unsafe { GetFileSecurityW(old.as_ptr(), DACL_SECURITY_INFORMATION, ptr::null_mut(), 0, &mut size) };
    if size == 0 {
        return unless_unsupported(io::Error::last_os_error());
    }
    let mut buffer = vec![0u64; (size as usize).div_ceil(size_of::<u64>())];
    let descriptor = buffer.as_mut_ptr().cast();
    // SAFETY: both paths end in NUL. The buffer is aligned, has `size` bytes, and is filled before it is read.
    let is_copied = unsafe {
        GetFileSecurityW(old.as_ptr(), DACL_SECURITY_INFORMATION, descriptor, size, &mut size) != 0
            && SetFileSecurityW(new.as_ptr(), DACL_SECURITY_INFORMATION, descriptor) != 0
    };
    if is_copied { Ok(()) } else { unless_unsupported(io::Error::last_os_error()) }
}

fn copy_streams(old: &Path, new: &Path) -> io::Result<()> {
    for name in stream_names(old)? {
        if name == MAIN_STREAM {
            continue;
        }
        let (mut from, mut to) = (old.as_os_str().to_owned(), new.as_os_str().to_owned());
        from.push(&name);
        to.push(&name);
        io::copy(&mut File::open(from)?, &mut File::create(to)?)?;
    }
    Ok(())
}

/// Each starts with a colon.
fn stream_names(file: &Path) -> io::Result<Vec<OsString>> {
    let path = wide_path(file)?;
    let mut stream = WIN32_FIND_STREAM_DATA::default();
    // SAFETY: the path ends in NUL, and `stream` is the structure that this level of information fills.
    let search = unsafe { FindFirstStreamW(path.as_ptr(), FindStreamInfoStandard, (&raw mut stream).cast(), 0) };
    let mut names = Vec::new();
    let mut has_stream = search != INVALID_HANDLE_VALUE;
    while has_stream {
        names.extend(U16CStr::from_slice_truncate(&stream.cStreamName).map(U16CStr::to_os_string));
        // SAFETY: the search is open.
        has_stream = unsafe { FindNextStreamW(search, (&raw mut stream).cast()) } != 0;
    }
    let ending = io::Error::last_os_error();
    if search != INVALID_HANDLE_VALUE {
        // SAFETY: the search is open, and not used again.
        unsafe { FindClose(search) };
    }
    if ending.raw_os_error() != Some(ERROR_HANDLE_EOF as i32) {
        unless_unsupported(ending)?;
    }
    Ok(names)
}

/// FAT and WSL have neither, and a share may keep its access lists to itself.
fn unless_unsupported(error: io::Error) -> io::Result<()> {
    let unsupported = [ERROR_INVALID_FUNCTION, ERROR_ACCESS_DENIED, ERROR_NOT_SUPPORTED, ERROR_INVALID_PARAMETER];
    if unsupported.iter().any(|&code| error.raw_os_error() == Some(code as i32)) { Ok(()) } else { Err(error) }
}

/// The system's own functions take a long path only with the `\\?\` prefix.
fn wide_path(path: &Path) -> io::Result<U16CString> {
    let plain: PathBuf = path.components().collect();
    let plain = plain.to_string_lossy();
    let verbatim = match plain.strip_prefix(r"\\") {
        Some(rest) if rest.starts_with('?') => plain.to_string(),
        Some(on_share) => format!(r"\\?\UNC\{on_share}"),
        None => format!(r"\\?\{plain}"),
    };
    U16CString::from_str(verbatim).map_err(io::Error::other)
}
