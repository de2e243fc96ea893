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

/// Each first touch of a page costs a fault, and a second thread's own heap grows by one system call a page. So the
/// threads share a heap, whose pages are all asked for at once.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "neither call has a safe form")]
pub fn prepare_for_one_edit() {
    /// About what a hook needs for a small edit.
    const HEAP_SIZE: usize = 512 << 10;
    const PAGE_SIZE: usize = 4096;
    // SAFETY: `mallopt` takes plain numbers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
    let mut heap = Vec::<u8>::with_capacity(HEAP_SIZE);
    let first_page = heap.as_mut_ptr().map_addr(|address| address.next_multiple_of(PAGE_SIZE));
    // SAFETY: the pages lie inside `heap`, and their content stays as it is. If it fails, they are mapped on first use.
    unsafe { libc::madvise(first_page.cast(), HEAP_SIZE - PAGE_SIZE, libc::MADV_POPULATE_WRITE) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare_for_one_edit() {}
