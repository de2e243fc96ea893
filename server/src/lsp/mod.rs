//! `writegate lsp`: translates between an editor and the broker. Only this module knows LSP.

mod answers;
mod channel;
mod client;
mod dispatch;
mod documents;
mod handshake;
mod new_errors;
mod plain;
mod positions;
pub mod protocol;
mod requests;
mod saves;
mod server;
mod tasks;
#[cfg(test)]
mod typescript;
mod unread;

use std::path::{Path, PathBuf};

pub use dispatch::serve;
use tower_lsp::lsp_types::Url;

/// Other schemes, such as `git:`, have a path too, but are not that file.
fn file_path(uri: &Url) -> Option<PathBuf> {
    (uri.scheme() == "file").then(|| uri.to_file_path().ok()).flatten()
}

fn file_uri(path: &Path) -> Url {
    Url::from_file_path(path).expect("the path is absolute")
}
