//! Which processes another one runs below.

use std::collections::HashMap;
use std::process::Command;

/// The parent first. There are none on a system without `ps`.
pub fn ancestors(process: u32) -> Vec<u32> {
    if cfg!(windows) {
        return Vec::new();
    }
    let Ok(output) = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output() else { return Vec::new() };
    let listing = String::from_utf8_lossy(&output.stdout);
    let numbers: Vec<u32> = listing.split_whitespace().filter_map(|number| number.parse().ok()).collect();
    let mut parents: HashMap<_, _> = numbers.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect();
    let (mut ancestors, mut child) = (Vec::new(), process);
    while let Some(parent) = parents.remove(&child) {
        ancestors.push(parent);
        child = parent;
    }
    ancestors
}
