//! A scripted agent that drives `writegate mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{DEADLINE, Sandbox};

pub struct Agent {
    pub process: Child,
    /// The URIs that `roots/list` is answered with.
    roots: Vec<String>,
    stdin: Option<ChildStdin>,
    inbox: Receiver<Value>,
    passed_over: Vec<Value>,
    last_id: u64,
}

impl Agent {
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::spawn(&mut sandbox.command(&[&["mcp"], args].concat()), Vec::new())
    }

    pub fn spawn(command: &mut Command, roots: Vec<String>) -> Self {
        let capabilities = if roots.is_empty() { json!({}) } else { json!({"roots": {}}) };
        let mut agent = Self::uninitialized(command, roots);
        let client = json!({"name": "scripted-agent", "version": "1"});
        let id = agent.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client}),
        );
        agent.result(id);
        agent.send(json!({"method": "notifications/initialized"}));
        agent
    }

    /// From MCP 2026-07-28 on, there is no `initialize`.
    pub fn uninitialized(command: &mut Command, roots: Vec<String>) -> Self {
        let mut process = command.stderr(Stdio::null()).spawn().unwrap();
        let (sender, inbox) = channel();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        Self { stdin: process.stdin.take(), process, roots, inbox, passed_over: Vec::new(), last_id: 0 }
    }

    pub fn send_line(&mut self, line: &[u8]) {
        self.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(message.to_string().as_bytes());
    }

    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.request(
            "tools/call",
            json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": self.last_id}}),
        )
    }

    pub fn cancel(&mut self, id: u64) {
        self.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
    }

    #[track_caller]
    pub fn next(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.passed_over.iter().position(&fits) {
            return self.passed_over.remove(index);
        }
        loop {
            let Ok(message) = self.inbox.recv_timeout(DEADLINE) else {
                panic!("no such message came; others: {:?}", self.passed_over)
            };
            if fits(&message) {
                return message;
            } else if message["method"] == "roots/list" {
                let roots: Vec<_> = self.roots.iter().map(|uri| json!({"uri": uri})).collect();
                self.send(json!({"id": message["id"], "result": {"roots": roots}}));
            } else {
                self.passed_over.push(message);
            }
        }
    }

    #[track_caller]
    pub fn result(&mut self, id: u64) -> Value {
        let mut response = self.next(|message| message["id"] == id && message.get("method").is_none());
        assert!(response.get("result").is_some(), "{response}");
        response["result"].take()
    }

    #[track_caller]
    pub fn outcome(&mut self, id: u64) -> Value {
        self.result(id)["structuredContent"].take()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.begin(tool, arguments);
        self.outcome(id)
    }

    pub fn hang_up(&mut self) {
        self.stdin = None;
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
