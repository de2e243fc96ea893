//! The reviewer for an LSP editor without a writegate client. It never gets an edit to a file before approval.

mod actions;
mod buffer;
mod commands;
mod diff_file;
mod editor;
mod editor_quirks;
mod menu;
mod page;
mod person;
mod presenter;
mod proposal;
mod queue;
mod request;

pub use commands::command_names;
pub use editor::PlainEditor;
pub use editor_quirks::starting_folder;
