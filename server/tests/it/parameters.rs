//! Parameters whose JSON text matters, by each way in. `fixtures/cases/parameters.toml` has the rest.

use serde_json::Value;

use crate::support::{Agent, Editor, Sandbox};

/// The outcomes of one call by `writegate call`, MCP and LSP. `WAY` in the arguments becomes the name of each.
fn by_each_way(sandbox: &Sandbox, tool: &str, arguments: &str) -> [Value; 3] {
    let call = |way| format!(r#"{{"name":"{tool}","arguments":{}}}"#, arguments.replace("WAY", way));
    let by_call = sandbox.json(&["call"], call("call"));

    let mut agent = Agent::start(sandbox, &[]);
    agent
        .send_line(format!(r#"{{"jsonrpc":"2.0","method":"tools/call","params":{},"id":70}}"#, call("mcp")).as_bytes());
    let by_mcp = agent.outcome(70);

    let mut editor = Editor::start(sandbox);
    let params = arguments.replace("WAY", "lsp");
    editor.send_body(format!(r#"{{"jsonrpc":"2.0","method":"{tool}","params":{params},"id":70}}"#).as_bytes());
    [by_call, by_mcp, editor.result(70)]
}

#[test]
fn a_json_file_sent_as_an_object_keeps_its_order_and_digits() {
    let sandbox = Sandbox::unattended();
    let content = r#"{"z":1.10, "a":[{},[ ],"\u00e9\"}"],"content":{"n":123456789012345678901}}"#;
    by_each_way(&sandbox, "write_to_file", &format!(r#"{{"content": {content}, "path":"WAY.json", "line_count":11}}"#));
    let expected = r#"{
  "z": 1.10,
  "a": [
    {},
    [],
    "é\"}"
  ],
  "content": {
    "n": 123456789012345678901
  }
}
"#;
    for name in ["call.json", "mcp.json", "lsp.json"] {
        assert_eq!(sandbox.read(name), expected, "{name}");
    }
}

#[test]
fn a_flood_of_values_or_changes_is_refused_as_too_large() {
    let sandbox = Sandbox::unattended();
    let junk = format!(r#"{{"path":"a","content":"a","line_count":1,"x":[{}0]}}"#, r#"{"":0},"#.repeat(70_000));
    let changes = format!(r#"{{"changes":[{}{{}}]}}"#, r#"{"path":"a","content":""},"#.repeat(10_000));
    for (tool, arguments) in [("write_to_file", junk), ("change_files", changes)] {
        for outcome in by_each_way(&sandbox, tool, &arguments) {
            assert_eq!(outcome["reason"], "too_large", "{outcome}");
        }
    }
}
