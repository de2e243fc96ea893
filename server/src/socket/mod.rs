//! The way in for agents: a local socket that only this user can open. Nothing sent over it can approve a write.

mod client;
mod endpoint;
pub mod route;
mod server;
mod wire;

pub use client::Remote;
pub use server::{Listener, Socket};
pub use wire::{Description, Probe};
