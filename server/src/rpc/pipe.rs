//! Gives a pipe more room once large messages pass through it. At the usual size, both ends sleep and wake several
//! times for each file.

#[cfg(target_os = "linux")]
pub fn make_room(pipe: impl std::os::fd::AsFd, message_size: usize) {
    const USUAL_SIZE: usize = 1 << 16;
    /// A user's pipes share one allowance, of 64 MiB by default.
    const WIDE_SIZE: usize = 1 << 19;
    if message_size > USUAL_SIZE {
        // It may be a socket, or the allowance may be used up.
        let _ = rustix::pipe::fcntl_setpipe_size(pipe, WIDE_SIZE);
    }
}

#[cfg(not(target_os = "linux"))]
pub fn make_room<Pipe>(_pipe: Pipe, _message_size: usize) {}
