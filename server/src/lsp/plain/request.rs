//! Sending a request to the editor.

use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::request::Request;

/// Sends a request whose answer may never be awaited. tower-lsp panics when an answer comes for a future that was
/// dropped, so it waits in a task of its own.
pub fn request<R>(client: &Client, params: R::Params) -> impl Future<Output = Result<R::Result>> + use<R>
where
    R: Request + 'static,
    R::Params: Send,
    R::Result: Send,
{
    let client = client.clone();
    let answer = tokio::spawn(async move { client.send_request::<R>(params).await });
    async { answer.await.unwrap_or_else(|_| Err(Error::internal_error())) }
}
