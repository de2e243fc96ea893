//! Tunes glibc's heap: small for a process that runs all day, and quick for one that runs around every edit.

/// Left to itself, glibc keeps blocks of up to 32 MiB after one large file, and does so for each of the threads that a
/// call passes through. This makes threads share two heaps, which slows parallel work, so a short command goes without.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc has no safe way to set this")]
pub fn return_large_blocks() {
    // SAFETY: `mallopt` takes plain numbers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn return_large_blocks() {}

/// A second thread's own heap grows by one system call a page, so the threads share one, which keeps what it frees.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc has no safe way to set this")]
pub fn prepare_for_one_edit() {
    // SAFETY: `mallopt` takes plain numbers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare_for_one_edit() {}
