//! Who may open a named pipe on Windows: this user, and nobody else.
//!
//! The list names the user, not the pipe's owner. An elevated editor's pipe is owned by the Administrators group,
//! which the same user's ordinary programs are not in.
#![expect(unsafe_code, reason = "the standard library has no way to name the user")]

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::{io, ptr};

use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use widestring::{U16CStr, U16CString};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::ConvertSidToStringSidW;
use windows_sys::Win32::Security::{GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

pub fn for_this_user() -> io::Result<SecurityDescriptor> {
    SecurityDescriptor::deserialize(&U16CString::from_str_truncate(format!("D:P(A;;GA;;;{})", user_sid()?)))
}

fn user_sid() -> io::Result<String> {
    let succeeded = |result| if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
    // Room for a `TOKEN_USER` and the longest SID, which has 68 bytes.
    let mut buffer = [0u64; 32];
    let (mut token, mut text, mut size) = (ptr::null_mut(), ptr::null_mut(), size_of_val(&buffer) as u32);
    // SAFETY: each result is used only after the call that makes it has succeeded, and is released once. The buffer
    // is aligned for a `TOKEN_USER`, and outlives the SID that points into it.
    unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let user = buffer.as_mut_ptr().cast::<TOKEN_USER>();
        succeeded(GetTokenInformation(token.as_raw_handle(), TokenUser, user.cast(), size, &mut size))?;
        succeeded(ConvertSidToStringSidW((*user).User.Sid, &mut text))?;
        let sid = U16CStr::from_ptr_str(text).to_string_lossy();
        LocalFree(text.cast());
        Ok(sid)
    }
}
