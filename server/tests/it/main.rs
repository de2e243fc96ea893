//! Black-box tests: the real binary, over its real protocols, in temporary folders.

mod cases;
mod doctor;
mod setup;
mod support;
