//! `writegate write` and `writegate call`.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::{Context, Result, output, serve};
use crate::broker::{Broker, Patience};
use crate::outcome::{Reason, Refusal, Status};
use crate::review::Reviewer;
use crate::socket::route::Route;
use crate::terminal::Terminal;
use crate::text::{self, Charset, DecodeError, Encoding};
use crate::tools::{self, Call, Tool};

/// Propose standard input as a file's content
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  sed s/colour/color/ notes.md | writegate write notes.md")]
pub struct WriteArgs {
    /// The file to create or replace
    path: String,
    /// How many lines the content should have; far fewer gives a warning
    #[arg(long, value_name = "N")]
    line_count: Option<String>,
    /// No clean-up, and line ends and final newline as sent
    #[arg(long)]
    verbatim: bool,
    /// The file's encoding, if it is not UTF-8 and has no BOM
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// The model that wrote the content
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    #[command(flatten)]
    waiting: Waiting,
}

/// Run one tool call: <write_to_file> XML, or JSON with "name" and "arguments"
#[derive(Debug, clap::Args)]
#[command(after_help = r#"Examples:
  writegate call reply.xml
  echo '{"name": "await_review", "arguments": {"review_id": "k3x9q2mf7a"}}' | writegate call"#)]
pub struct CallArgs {
    /// The file that holds the call [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    waiting: Waiting,
}

#[derive(Debug, clap::Args)]
struct Waiting {
    /// Stop waiting for the person after this long; an editor's review stays open
    #[arg(long, value_name = "SECONDS", value_parser = serve::seconds)]
    timeout: Option<Duration>,
}

pub async fn write(args: WriteArgs, context: &Context) -> Result {
    let call = context.gate.config().and_then(|config| read_text(io::stdin(), config.max_file_size, Reason::Encoding)).map(|(text, charset)| {
        let line_count = args.line_count.unwrap_or_else(|| text::line_count(&text).to_string());
        let mut arguments = json!({
            "path": args.path, "line_count": line_count, "verbatim": args.verbatim, "encoding": args.encoding, "model": args.model,
        });
        arguments["content"] = if charset.has_bom && charset.encoding == Encoding::UTF_8 { format!("\u{feff}{text}") } else { text }.into();
        Call { name: Tool::WriteToFile.to_string(), arguments }
    });
    run("writegate write", call, args.waiting, context).await
}

pub async fn call(args: CallArgs, context: &Context) -> Result {
    let input: Box<dyn Read> = match args.file.filter(|file| file.as_os_str() != "-") {
        Some(file) => {
            Box::new(File::open(&file).map_err(|error| format!("could not read {}: {error}", file.display()))?)
        }
        None => Box::new(io::stdin()),
    };
    let text =
        context.gate.config().and_then(|config| read_text(input, config.max_message_size(), Reason::MalformedCall));
    run("writegate call", text.and_then(|(text, _)| tools::read_call(&text)), args.waiting, context).await
}

fn read_text(input: impl Read, limit: u64, if_malformed: Reason) -> std::result::Result<(String, Charset), Refusal> {
    let mut bytes = Vec::new();
    if input
        .take(limit.saturating_add(1))
        .read_to_end(&mut bytes)
        .map_err(|error| Refusal::io("read the input", error))? as u64
        > limit
    {
        return Err(Refusal::too_large("The input", limit));
    }
    let (text, charset) = text::decode(&bytes, None).map_err(|error| match error {
        DecodeError::Binary => {
            Refusal::new(Reason::NotText, "The input is binary, or UTF-16 without a BOM.", "Send text, in UTF-8.")
        }
        _ => Refusal::new(
            if_malformed,
            "The input is not valid UTF-8.",
            "Send it as UTF-8, whatever the file's own encoding is.",
        ),
    })?;
    Ok((text.into_owned(), charset))
}

async fn run(name: &str, call: std::result::Result<Call, Refusal>, waiting: Waiting, context: &Context) -> Result {
    let route = Route::for_call(&context.gate, context.caller(name)?, call.as_ref().ok()).await;
    let terminal = route.remote.is_none().then(Terminal::for_one_call).and_then(io::Result::ok);
    let local = Broker::new(context.gate.clone(), terminal.map(|terminal| Arc::new(terminal) as Arc<dyn Reviewer>));
    let patience = Patience { timeout: waiting.timeout, ..Patience::default() };
    let interrupted = patience.cancel.clone();
    tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| interrupted.cancel()) });

    let mut outcome = route.call(&local, call, &patience).await;
    // A review on this process's own terminal can't outlive it.
    if let Some(id) = outcome.review_id.as_ref().filter(|_| outcome.status == Status::Pending && route.remote.is_none())
    {
        patience.cancel.cancel();
        outcome = route.call(&local, Ok(Call::await_review(id)), &patience).await;
    }
    local.shut_down().await;
    output::report(&outcome, context.json)
}
