//! Lets two hooks that an agent runs for one call, each a process of its own, take turns.

use std::fs::File;
use std::io;
use std::rc::Rc;

use file_guard::{FileGuard, Lock};
use serde::Serialize;

use super::lock;
use crate::places::{Places, create_private_folder};

/// Held while one hook answers a call.
pub struct Turn {
    /// Whether another hook had the same call first.
    pub has_waited: bool,
    _lock: FileGuard<Rc<File>>,
}

/// Blocks while another hook has the same call. Each call locks its own byte of one empty file, since making a file
/// for it can take a millisecond.
pub fn take_turn(places: &Places, call: &impl Serialize) -> io::Result<Turn> {
    create_private_folder(&places.state)?;
    let file = Rc::new(lock::open(&places.state.join("turns.lock"))?);
    let mut hash = [0; size_of::<usize>()];
    blake3::Hasher::new().update(&serde_json::to_vec(call)?).finalize_xof().fill(&mut hash);
    // An offset is a signed number.
    let byte = usize::from_le_bytes(hash) >> 2;
    match file_guard::try_lock(file.clone(), Lock::Exclusive, byte, 1) {
        Ok(lock) => Ok(Turn { has_waited: false, _lock: lock }),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            Ok(Turn { has_waited: true, _lock: file_guard::lock(file, Lock::Exclusive, byte, 1)? })
        }
        Err(error) => Err(error),
    }
}
