//! Tunes glibc's heap: small for a process that runs all day, and quick for one that runs around every edit.

/// Left to itself, glibc keeps blocks of up to 32 MiB after one large file, and does so for each of the threads that a
/// call passes through. This makes threads share two heaps, which slows parallel work, so a short command goes without.
pub fn return_large_blocks() {
    tune_heaps(2, 1 << 20, 4 << 20);
}

/// A second thread's own heap grows by one system call a page, so the threads share one, which keeps what it frees.
pub fn prepare_for_one_edit() {
    tune_heaps(1, 32 << 20, 64 << 20);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc has no safe way to set this")]
fn tune_heaps(heaps: i32, mmap_threshold: i32, trim_threshold: i32) {
    // SAFETY: `mallopt` takes plain numbers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, heaps);
        libc::mallopt(libc::M_MMAP_THRESHOLD, mmap_threshold);
        libc::mallopt(libc::M_TRIM_THRESHOLD, trim_threshold);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn tune_heaps(_heaps: i32, _mmap_threshold: i32, _trim_threshold: i32) {}
