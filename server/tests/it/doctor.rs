//! `writegate doctor`, on a machine that works and on each way that one goes wrong.

use std::fs;

use serde_json::{Value, json};

use crate::setup::set_up;
use crate::support::{Editor, Sandbox, client_capabilities, wait_until};

fn problems(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let report = sandbox.json(&[&["doctor"], args].concat(), "");
    let line = |it: &Value| format!("{} {}", it["problem"].as_str().unwrap(), it["fix"].as_str().unwrap());
    report["problems"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_problems(found: &[String], expected: &[&str]) {
    let fits = found.len() == expected.len() && found.iter().zip(expected).all(|(found, part)| found.contains(part));
    assert!(fits, "{found:#?}");
}

fn trust_in_gemini(sandbox: &Sandbox) {
    let rules = json!({sandbox.ws.to_str().unwrap(): "TRUST_FOLDER"});
    sandbox.put("../home/.gemini/trustedFolders.json", rules.to_string());
}

#[test]
fn a_new_user_is_told_what_is_missing() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree();
    assert_problems(&problems(&sandbox, &[]), &["`writegate review`", "`writegate setup AGENT`"]);
    let output = sandbox.run(&["doctor"], "");
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(said.contains(env!("CARGO_PKG_VERSION")) && said.contains("these are the defaults"), "{said}");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn it_says_whether_a_write_would_wait_for_a_reviewer() {
    let sandbox = Sandbox::new();
    assert_problems(&problems(&sandbox, &[]), &["are refused", "No agent"]);
    Editor::start(&sandbox).sync();
    assert_problems(&problems(&sandbox, &[]), &["wait until one does", "No agent"]);
}

#[test]
#[cfg(unix)]
fn a_write_would_wait_for_a_suspended_reviewer_however_long_ago_it_was_used() {
    use rustix::process::{Pid, Signal, kill_process};
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    editor.sync();
    fs::remove_dir_all(sandbox.state.join("reviewed")).unwrap();
    kill_process(Pid::from_child(&editor.process), Signal::STOP).unwrap();
    assert_problems(&problems(&sandbox, &[]), &["is suspended", "wait until one does", "No agent"]);
}

#[test]
fn a_working_machine_shows_its_config_editor_and_agents() {
    let sandbox = Sandbox::with_config("auto_approve = ['docs/**']");
    let editor = Editor::start(&sandbox);
    let elsewhere = Editor::on(&sandbox, &[&sandbox.root.join("outside")], client_capabilities());
    set_up(&sandbox, "kilo");
    set_up(&sandbox, "claude --user");
    set_up(&sandbox, "roo");
    let mut report = Value::Null;
    wait_until("both editors listen", || {
        report = sandbox.json(&["doctor"], "");
        report["reviewer"].is_object() && report["other_reviewers"][0].is_object()
    });
    assert_eq!(report["config"]["auto_approve"], json!(["docs/**"]));
    assert_eq!(report["config"]["follow_agent_mode"], false);
    assert_eq!(report["reviewer"]["pid"], editor.process.id());
    assert_eq!(report["other_reviewers"][0]["pid"], elsewhere.process.id());
    let agent = |it: &Value| json!([it["agent"], it["scope"], it["way"], it["fails_closed"]]);
    let agents: Vec<_> = report["agents"].as_array().unwrap().iter().map(agent).collect();
    assert_eq!(
        agents,
        [
            json!(["kilo", "project", "plugin", true]),
            json!(["claude", "user", "hooks", true]),
            json!(["roo", "project", "mcp", false])
        ]
    );
    assert_eq!(sandbox.run(&["doctor"], "").status.code(), Some(0));
}

#[test]
fn a_bad_config_and_a_damaged_history_are_both_reported() {
    let sandbox = Sandbox::with_config("\nauto_aprove = []");
    fs::write(sandbox.state.join("history.db"), "not a database, and long enough to be read as one").unwrap();
    assert_problems(&problems(&sandbox, &[]), &["line 2", "history.db can't be opened", "No editor", "No agent"]);
}

#[test]
fn the_fix_for_a_stale_entry_clears_it() {
    let sandbox = Sandbox::unattended();
    let entry = json!({"command": [sandbox.root.join("gone"), "mcp"], "enabled": false});
    sandbox.put("kilo.json", json!({"mcp": {"writegate": entry}}).to_string());
    sandbox.put("sub/a", "");
    sandbox.put(".git/HEAD", "");
    let expected = ["does not exist", "turned off", "without WRITEGATE_HOME", "own write tools"];
    let found = problems(&sandbox, &[]);
    assert_problems(&found, &expected);
    assert!(found.iter().all(|problem| problem.ends_with("Run `writegate setup kilo`.")));
    let from_below = problems(&sandbox, &["--workspace", "sub"]);
    assert_problems(&from_below, &expected);

    set_up(&sandbox, "kilo --workspace sub");
    assert_problems(&problems(&sandbox, &[]), &[]);
}

#[test]
fn a_rule_that_gives_the_write_tools_back_is_named() {
    let sandbox = Sandbox::unattended();
    set_up(&sandbox, "kilo --user");
    assert_problems(&problems(&sandbox, &[]), &[]);
    sandbox.put("opencode.json", r#"{"permission": "allow", "agent": {"code": {"permission": {"edit": "ask"}}}}"#);
    assert_problems(&problems(&sandbox, &[]), &["\"permission\" in opencode.json", "\"agent.code.permission\""]);
    assert_eq!(sandbox.json(&["doctor"], "")["agents"][0]["fails_closed"], false);
}

#[test]
fn a_hook_that_the_agent_would_skip_is_a_problem() {
    for (agent, file, text, problem) in [
        ("codex", "unrelated", "", "Codex has not trusted"),
        ("claude", "../home/.claude/settings.json", r#"{"disableAllHooks": true}"#, "\"disableAllHooks\""),
        ("claude", "../home/.claude/settings.json", "{\n  // mine\n  \"model\": \"x\"\n}\n", "skips the whole file"),
        ("claude", "../home/.claude/settings.json", r#"{"env": {"A": "b",}}"#, "skips the whole file"),
        ("copilot", ".github/copilot/settings.json", r#"{"disableAllHooks": true}"#, "\"disableAllHooks\""),
        ("claude", ".claude/settings.json", r#"{"disableAllHooks": true}"#, "\"disableAllHooks\""),
        ("gemini", "../home/.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig.enabled"),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"disabled": ["writegate"]}}"#, "hooksConfig.disabled"),
        ("gemini", ".gemini/settings.json", r#"{"tools": {"sandbox": true}}"#, "in a sandbox"),
        ("gemini", "../home/.gemini/trustedFolders.json", "{}", "trust this folder"),
    ] {
        let sandbox = Sandbox::unattended();
        trust_in_gemini(&sandbox);
        sandbox.put(file, text);
        assert!(set_up(&sandbox, agent).contains(problem), "{agent}");
        assert_problems(&problems(&sandbox, &[]), &[problem]);
        assert_eq!(sandbox.json(&["doctor"], "")["agents"][0]["own_writes_gated"], false, "{agent}");
    }
}

#[test]
fn a_hook_that_no_longer_blocks_on_failure_is_repaired() {
    let sandbox = Sandbox::unattended();
    set_up(&sandbox, "claude");
    let file = "../home/.claude/settings.json";
    let text = sandbox.read(file);
    sandbox.put(file, text.replace("\"block\"", "\"continue\""));
    assert_problems(&problems(&sandbox, &[]), &["out of date"]);
    set_up(&sandbox, "claude");
    assert_eq!(sandbox.read(file), text);
}

#[test]
fn an_agents_broken_config_does_not_hide_the_others() {
    let sandbox = Sandbox::unattended();
    trust_in_gemini(&sandbox);
    set_up(&sandbox, "gemini");
    sandbox.put(".roo/mcp.json", "{\n,");
    assert_problems(&problems(&sandbox, &[]), &["mcp.json can't be used: line 2"]);
    assert_eq!(sandbox.json(&["doctor"], "")["agents"][0]["agent"], "gemini");
}

#[test]
fn a_missing_piece_of_the_set_up_is_not_called_gated() {
    for piece in ["writegate/launch.sh", "writegate/projects", "settings.json"] {
        let sandbox = Sandbox::unattended();
        set_up(&sandbox, "claude");
        let piece = if cfg!(windows) { piece.replace(".sh", ".ps1") } else { piece.to_owned() };
        fs::remove_file(sandbox.home.join(".claude").join(&piece)).unwrap();
        let report = sandbox.json(&["doctor"], "");
        assert!(
            report["agents"][0]["own_writes_gated"] != true && report["problems"] != json!([]),
            "{piece}: {report}"
        );
        set_up(&sandbox, "claude");
        let report = sandbox.json(&["doctor"], "");
        assert_eq!((&report["agents"][0]["scope"], &report["problems"]), (&json!("project"), &json!([])), "{piece}");
    }
}

#[test]
fn the_last_call_is_that_of_this_agent_from_this_checkout() {
    let sandbox = Sandbox::unattended();
    sandbox.put(".git/HEAD", "");
    let folder = sandbox.put("sub/a", "").with_file_name("");
    set_up(&sandbox, "claude --user");
    set_up(&sandbox, "copilot --user");
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": folder, "prompt": "Go"});
    sandbox.run(&["hook", "claude"], event.to_string());
    let has_called = |args: &[&str]| {
        let agents = sandbox.json(args, "")["agents"].take();
        [0, 1].map(|index| agents[index]["last_call"].is_string())
    };
    assert_eq!(has_called(&["doctor"]), [true, false]);
    assert_eq!(has_called(&["doctor", "--workspace", "../outside"]), [false, false]);
}
