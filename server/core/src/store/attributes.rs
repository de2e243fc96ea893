//! What a file or a folder has on Unix besides its bytes: owner, mode, access list and extended attributes.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

use cap_std::fs::{Dir, Metadata};
use rustix::io::Errno;
use xattr::FileExt;

use crate::change::{Attributes, Mode};

pub fn mode_of(metadata: &Metadata) -> Mode {
    Mode::Exactly(cap_std::fs::MetadataExt::mode(metadata) & 0o7777)
}

pub fn set_mode(file: &File, mode: Mode) -> io::Result<()> {
    match mode {
        Mode::Exactly(bits) => file.set_permissions(PermissionsExt::from_mode(bits)),
        _ => set_mode(file, mode_of(&Metadata::from_file(file)?).with_executable(mode.is_executable())),
    }
}

fn read(file: &File) -> io::Result<Attributes> {
    let mut extended = Vec::new();
    for name in where_allowed(file.list_xattr())?.into_iter().flatten() {
        extended.extend(where_allowed(file.get_xattr(&name))?.flatten().map(|value| (name, value)));
    }
    extended.sort();
    let metadata = file.metadata()?;
    Ok(Attributes { owner: metadata.uid(), group: metadata.gid(), extended })
}

/// What history keeps of them.
pub fn to_record(file: &File) -> io::Result<Option<Attributes>> {
    /// The most that Linux allows. Only a resource fork on macOS is larger.
    const MAX_VALUE_BYTES: usize = 1 << 16;
    let mut attributes = read(file)?;
    attributes.extended.retain(|(_, value)| value.len() <= MAX_VALUE_BYTES);
    Ok(Some(attributes))
}

pub fn copy(old: &File, new: &File) -> io::Result<()> {
    give(new, &read(old)?, mode_of(&Metadata::from_file(old)?))
}

/// Sets the attributes and the mode. Where the system refuses one, nobody gains access by that.
pub fn give(file: &File, wanted: &Attributes, mode: Mode) -> io::Result<()> {
    let given = file.metadata()?;
    let mut bits = if let Mode::Exactly(bits) = mode { bits } else { given.mode() };
    // The group gets no more than everyone had, and nobody gets to run as it.
    let without_group = |bits: u32| bits & (!0o2070 | ((bits & 0o7) << 3));
    if wanted.group != given.gid() && where_allowed(fchown(file, None, Some(wanted.group)))?.is_none() {
        bits = without_group(bits);
    }
    if wanted.owner != given.uid() && where_allowed(fchown(file, Some(wanted.owner), None))?.is_none() {
        bits &= !0o4000;
    }
    // It may have inherited an access list from its folder.
    for name in where_allowed(file.list_xattr())?.into_iter().flatten() {
        where_allowed(file.remove_xattr(name))?;
    }
    for (name, value) in &wanted.extended {
        // With an access list, the group's bits are only the most that the list may allow.
        if where_allowed(file.set_xattr(name, value))?.is_none() && name == "system.posix_acl_access" {
            bits = without_group(bits);
        }
    }
    where_allowed(file.set_permissions(PermissionsExt::from_mode(bits))).map(drop)
}

/// On Linux the list is one of the extended attributes, which `copy` takes.
#[cfg(target_os = "macos")]
#[expect(unsafe_code, reason = "the standard library has no way to read it")]
pub fn copy_access_list(old: &File, new: &File) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    // SAFETY: both files are open, and the state may be null.
    let status = unsafe { libc::fcopyfile(old.as_raw_fd(), new.as_raw_fd(), std::ptr::null_mut(), libc::COPYFILE_ACL) };
    where_allowed(if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }).map(drop)
}

/// Linux tells since 5.8.
#[cfg(target_os = "linux")]
pub fn is_mount_point(file: &File) -> bool {
    use rustix::fs::{AtFlags, StatxAttributes, StatxFlags, statx};
    let status = statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::empty());
    status.is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

#[cfg(not(target_os = "linux"))]
pub fn is_mount_point(_file: &File) -> bool {
    false
}

/// `None` if the system does not allow it. Any other failure, such as a full disk, fails the write.
fn where_allowed<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    let not_allowed = [Errno::PERM, Errno::ACCESS, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::INVAL];
    match result {
        Err(error) if Errno::from_io_error(&error).is_none_or(|errno| not_allowed.contains(&errno)) => Ok(None),
        result => result.map(Some),
    }
}

/// Only root can give a file away.
pub fn is_another_users(metadata: &Metadata) -> bool {
    let user = rustix::process::geteuid();
    !user.is_root() && cap_std::fs::MetadataExt::uid(metadata) != user.as_raw()
}

/// A rename needs no right to the file itself, so that is asked for separately.
pub fn may_write(folder: &Dir, name: &OsStr) -> bool {
    use rustix::fs::{Access, AtFlags, accessat};
    !matches!(accessat(folder, name, Access::WRITE_OK, AtFlags::empty()), Err(Errno::ACCESS | Errno::ROFS))
}
