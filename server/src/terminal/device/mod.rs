//! The controlling terminal of each platform: its modes, size and keys.

#[cfg(unix)]
mod decoder;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::Device;
#[cfg(windows)]
pub use windows::Device;
