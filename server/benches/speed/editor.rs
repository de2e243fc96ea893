//! `writegate lsp`, driven as an editor with a writegate client drives it.

use serde_json::{Value, json};
use url::Url;

use crate::agent::{ensure_status, write_arguments};
use crate::process::Process;
use crate::process::Protocol::Lsp;
use crate::sandbox::Sandbox;
use crate::{Result, WRITEGATE, ensure};

/// A `write_to_file` request, serialised ahead of the clock.
pub struct Proposal {
    pub name: String,
    pub old: String,
    pub new: String,
    pub request: Vec<u8>,
}

impl Proposal {
    /// Also puts the old text on disk.
    pub fn new(sandbox: &Sandbox, name: &str, old: &str, new: &str) -> Result<Self> {
        sandbox.put(name, old)?;
        sandbox.sync()?;
        Ok(Self { name: name.into(), old: old.into(), new: new.into(), request: write_request(name, new) })
    }

    /// Checks that the review starts from the old text, and that its edits give exactly the new one.
    pub fn ensure_shown_by(&self, review: &Value) -> Result {
        let params = &review["params"];
        let base = params["review"]["base"].as_str().ok_or_else(|| format!("{review} is no review"))?;
        let edits = params["edit"]["documentChanges"][0]["edits"].as_array().ok_or("the review has no edits")?;
        ensure(base == self.old.replace("\r\n", "\n"), format!("the review of {} has the wrong base", self.name))?;
        let is_exact = apply(base, edits).is_some_and(|edited| edited == self.new.replace("\r\n", "\n"));
        ensure(is_exact, format!("the edits to {} don't give the proposal", self.name))
    }
}

/// The file's name is the request's id.
pub fn write_request(name: &str, content: &str) -> Vec<u8> {
    Lsp.request(name, "write_to_file", write_arguments(name, content))
}

pub fn decision(review: &Value, decision: &str) -> Vec<u8> {
    Lsp.response(review, json!({"applied": decision == "accepted", "review": {"decision": decision}}))
}

pub struct Editor<'a> {
    pub process: Process,
    pub seconds_to_start: f64,
    sandbox: &'a Sandbox,
}

impl<'a> Editor<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Result<Self> {
        let params = json!({
            "workspaceFolders": [{"uri": uri(sandbox, "")?, "name": "project"}],
            "capabilities": {"experimental": {"writegate": {"review": 1}}},
        });
        let (process, seconds_to_start) = Process::start(sandbox.command(WRITEGATE).arg("lsp"), Lsp, params)?;
        Ok(Self { process, seconds_to_start, sandbox })
    }

    /// The seconds until the diff has arrived. It is then rejected, so the file stays as it is.
    pub fn time_diff(&mut self, proposal: &Proposal) -> Result<f64> {
        let (review, seconds) = self.process.exchange(&proposal.request)?;
        proposal.ensure_shown_by(&review)?;
        ensure_status(&self.outcome_after(&decision(&review, "rejected"))?.0, "rejected")?;
        Ok(seconds)
    }

    /// Accepts the proposal, checks that it was written, and puts the old text back.
    pub fn accept(&mut self, proposal: &Proposal) -> Result {
        let (review, _) = self.process.exchange(&proposal.request)?;
        proposal.ensure_shown_by(&review)?;
        let id = ensure_status(&self.outcome_after(&decision(&review, "accepted"))?.0, "written")?;
        self.sandbox.ensure_holds(&proposal.name, &proposal.new)?;
        self.sandbox.ensure_recorded(&id, &proposal.old, &proposal.new)?;
        self.sandbox.put(&proposal.name, &proposal.old)
    }

    /// An auto-approved write: its id in history, and the seconds until its outcome has arrived.
    pub fn time_write(&mut self, name: &str, content: &str) -> Result<(String, f64)> {
        let (outcome, seconds) = self.outcome_after(&write_request(name, content))?;
        let id = ensure_status(&outcome, "written")?;
        self.sandbox.ensure_holds(name, content)?;
        Ok((id, seconds))
    }

    /// The next result, and the seconds until it had arrived. The server waits for the answer to `didWrite`, so
    /// that is on the clock.
    pub fn outcome_after(&mut self, frames: &[u8]) -> Result<(Value, f64)> {
        let started = self.process.send(frames)?;
        loop {
            let seconds = (self.process.receive()? - started).as_secs_f64();
            let mut message = self.process.message()?;
            match message["method"].as_str() {
                Some("writegate/didWrite") => drop(self.process.send(&Lsp.response(&message, Value::Null))?),
                Some(method) => {
                    return Err(format!("unexpected {method}: {}", message["params"]["review"]["warnings"]).into());
                }
                None if message["error"].is_object() => return Err(message["error"].to_string().into()),
                None => return Ok((message["result"].take(), seconds)),
            }
        }
    }
}

pub fn uri(sandbox: &Sandbox, name: &str) -> Result<String> {
    Ok(Url::from_file_path(sandbox.workspace.join(name)).map_err(|()| "the workspace has no absolute path")?.into())
}

/// Applies ordered LSP edits with UTF-16 positions. It shares no code with the server, which it checks.
fn apply(base: &str, edits: &[Value]) -> Option<String> {
    let starts: Vec<_> = [0].into_iter().chain(base.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let offset = |position: &Value| {
        let mut at = *starts.get(position["line"].as_u64()? as usize)?;
        let (mut units, mut characters) = (position["character"].as_u64()? as usize, base[at..].chars());
        while units > 0 {
            let character = characters.next().filter(|&character| character != '\n')?;
            (at, units) = (at + character.len_utf8(), units.checked_sub(character.len_utf16())?);
        }
        Some(at)
    };
    let (mut result, mut done) = (String::with_capacity(base.len()), 0);
    for edit in edits {
        result += base.get(done..offset(&edit["range"]["start"])?)?;
        result += edit["newText"].as_str()?;
        done = offset(&edit["range"]["end"])?;
    }
    Some(result + &base[done..])
}
