//! The `writegate` binary.

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_large_blocks();
    writegate::cli::main()
}

/// Left to itself, glibc keeps blocks of up to 32 MiB after one large file, for as long as the editor is open, and
/// does so for each of the threads that a call passes through.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc has no safe way to set this")]
fn return_large_blocks() {
    // SAFETY: `mallopt` takes plain numbers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}
