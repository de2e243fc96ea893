//! An MCP server, ours or the peer, driven as an agent drives it.

use std::process::Command;

use serde_json::{Value, json};

use crate::process::Process;
use crate::process::Protocol::Mcp;
use crate::sandbox::Sandbox;
use crate::{Result, WRITEGATE, ensure};

pub struct Agent {
    pub process: Process,
    pub seconds_to_start: f64,
}

impl Agent {
    pub fn start(server: &mut Command) -> Result<Self> {
        let client = json!({"name": "speed", "version": "1"});
        let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        let (process, seconds_to_start) = Process::start(server, Mcp, params)?;
        Ok(Self { process, seconds_to_start })
    }

    pub fn of_writegate(sandbox: &Sandbox) -> Result<Self> {
        Self::start(sandbox.command(WRITEGATE).arg("mcp"))
    }

    /// The structured result, and the seconds until it had arrived.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, f64)> {
        let (mut answer, seconds) = self.process.exchange(&tool_call(tool, arguments))?;
        let result = answer["result"]["structuredContent"].take();
        if result.is_null() { Err(format!("{tool} was answered with {answer}").into()) } else { Ok((result, seconds)) }
    }

    /// An auto-approved write: its id in history, and the seconds until its outcome has arrived.
    pub fn time_write(&mut self, sandbox: &Sandbox, name: &str, content: &str) -> Result<(String, f64)> {
        let (outcome, seconds) = self.call("write_to_file", write_arguments(name, content))?;
        let id = ensure_status(&outcome, "written")?;
        sandbox.ensure_holds(name, content)?;
        Ok((id, seconds))
    }
}

pub fn tool_call(tool: &str, arguments: Value) -> Vec<u8> {
    Mcp.request("call", "tools/call", json!({"name": tool, "arguments": arguments}))
}

pub fn write_arguments(name: &str, content: &str) -> Value {
    json!({"path": name, "content": content, "line_count": content.lines().count()})
}

/// Gives the outcome's id in history.
pub fn ensure_status(outcome: &Value, status: &str) -> Result<String> {
    ensure(outcome["status"] == status, format!("expected {status}, but got {outcome}"))?;
    Ok(outcome["review_id"].as_str().ok_or("the outcome has no review_id")?.to_owned())
}
