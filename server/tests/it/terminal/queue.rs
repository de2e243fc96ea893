//! `writegate review`: its queue, its callers, and keys that were meant for something else.

use std::io::{BufRead, BufReader, Write};
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::json;

use super::*;
use crate::support::wait_until;

#[test]
fn proposals_are_listed_skipped_and_decided_in_turn() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree();
    let mut pty = review(&sandbox);
    assert!(pty.screen().contains(sandbox.ws.to_str().unwrap()));
    let [a, b, c] = queue(&sandbox, &pty, ["a.txt", "b.txt", "c.txt"]);
    pty.send("l");
    wait_for_prompt_after(&pty, "2. writegate write wants to create c.txt  +1 -0");
    pty.send("s");
    wait_for_prompt_after(&pty, "\nwritegate write wants to create b.txt");
    pty.send("n");
    assert_eq!(b.json()["status"], "rejected");
    wait_for_prompt_after(&pty, "\nwritegate write wants to create c.txt");
    assert_eq!(sandbox.tree(), before);
    pty.send("y\n");
    assert_eq!(c.json()["status"], "written");
    pty.wait_for_screen("a.txt again", |screen| screen.matches("create a.txt").count() == 2);
    assert!(!sandbox.ws.join("a.txt").exists());
    pty.send("y");
    assert_eq!(a.json()["status"], "written");
    for text in ["Rejected b.txt", "Wrote c.txt", "Wrote a.txt", IDLE] {
        pty.wait_for(text);
    }
    pty.send("q");
    assert_eq!(pty.exit_code(), 0);
    assert_eq!([sandbox.read("a.txt"), sandbox.read("c.txt")], ["new\n", "new\n"]);
}

#[test]
fn a_word_typed_in_the_wrong_window_decides_nothing() {
    let is_shown_for = |start: &str, rest: &str| {
        let sandbox = Sandbox::new();
        let mut pty = review(&sandbox);
        let [caller] = queue(&sandbox, &pty, ["a.txt"]);
        let began = Instant::now();
        pty.send(start);
        std::thread::sleep(Duration::from_millis(30));
        pty.send(rest);
        // A busy machine may not keep a typist's pace.
        if began.elapsed() > Duration::from_millis(100) {
            return false;
        }
        wait_for_prompt_after(&pty, "decides nothing");
        pty.send(if start == "y" { "n" } else { "y" });
        assert_eq!(caller.json()["status"], if start == "y" { "rejected" } else { "written" });
        true
    };
    wait_until("yarn is typed", || is_shown_for("y", "arn\r"));
    wait_until("npm is typed", || is_shown_for("n", "pm i\r"));
}

/// Presses y as a held key does. Returns false if this machine was too busy to keep the pace.
fn hold_y(pty: &mut Pty, repeats: usize) -> bool {
    let mut before_last = Instant::now();
    pty.send("y");
    (0..repeats).all(|_| {
        std::thread::sleep(Duration::from_millis(50));
        let before_this = Instant::now();
        pty.send("y");
        std::mem::replace(&mut before_last, before_this).elapsed() < Duration::from_millis(400)
    })
}

#[test]
fn a_doubled_or_held_y_accepts_only_what_was_on_show() {
    for repeats in [1, 25] {
        wait_until("the keys come at a held key's pace", || {
            let sandbox = Sandbox::new();
            let mut pty = review(&sandbox);
            let [a, b] = queue(&sandbox, &pty, ["a.txt", "b.txt"]);
            if !hold_y(&mut pty, repeats) {
                return false;
            }
            assert_eq!(a.json()["status"], "written");
            if repeats > 1 {
                wait_until("it says why nothing appears", || pty.raw().contains("keys are ignored"));
            }
            wait_for_prompt_after(&pty, "create b.txt");
            pty.send("n");
            assert_eq!(b.json()["status"], "rejected");
            true
        });
    }
}

#[test]
fn keys_typed_while_idle_decide_nothing() {
    let sandbox = Sandbox::new();
    let mut pty = review(&sandbox);
    pty.send("y\n");
    let [a] = queue(&sandbox, &pty, ["a.txt"]);
    pty.send("n");
    assert_eq!(a.json()["status"], "rejected");
}

#[test]
fn a_comment_goes_with_either_decision() {
    let sandbox = Sandbox::new();
    let mut pty = review(&sandbox);
    for (name, key, status) in [("a.txt", "n", "rejected"), ("b.txt", "y", "written")] {
        let [caller] = queue(&sandbox, &pty, [name]);
        pty.send("c");
        pty.wait_for("Comment (");
        pty.send("oops\x15why nöt wrong\x17tabz\x7fs\x1b[200~,\nyes\x1b[201~\r");
        wait_for_prompt_after(&pty, "Your comment: why nöt tabs, yes");
        pty.send("c");
        pty.wait_for("Comment (");
        pty.send(" never mind");
        pty.wait_for("never mind");
        pty.send("\x1b");
        wait_for_prompt_after(&pty, "Your comment: why nöt tabs, yes\n");
        assert!(!sandbox.ws.join(name).exists());
        pty.send(key);
        let outcome = caller.json();
        assert_eq!((&outcome["status"], &outcome["comment"]), (&json!(status), &json!("why nöt tabs, yes")));
        pty.wait_for(IDLE);
    }
}

#[test]
fn a_withdrawn_proposal_leaves_the_queue_or_the_screen() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree();
    let mut pty = review(&sandbox);
    let [mut a, mut b, c] = queue(&sandbox, &pty, ["a.txt", "b.txt", "c.txt"]);
    signal(b.child().id(), Signal::INT);
    pty.wait_for("1 more waiting");
    signal(a.child().id(), Signal::INT);
    wait_for_prompt_after(&pty, "create c.txt");
    pty.send("n");
    assert_eq!([a, b, c].map(|caller| caller.json()["status"].clone()), ["cancelled", "cancelled", "rejected"]);
    pty.wait_for("Withdrawn: a.txt");
    pty.wait_for("Withdrawn: b.txt");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_conflict_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.put("a.txt", "old\n");
    let mut pty = review(&sandbox);
    let [a] = queue(&sandbox, &pty, ["a.txt"]);
    sandbox.put("a.txt", "mine\n");
    pty.send("y");
    assert_eq!((a.json()["status"].as_str(), sandbox.read("a.txt").as_str()), (Some("conflict"), "mine\n"));
    pty.wait_for("Conflict: a.txt");
}

#[test]
fn an_mcp_agent_reaches_it_and_its_name_stays_text() {
    let sandbox = Sandbox::new();
    let mut pty = review(&sandbox);
    let mut agent = sandbox.command(&["mcp"]).spawn().unwrap();
    let (mut input, output) = (agent.stdin.take().unwrap(), BufReader::new(agent.stdout.take().unwrap()));
    let client = json!({"name": "kilo\u{1b}[2J", "version": "1"});
    let arguments = json!({"path": "a.txt", "content": "new\n", "line_count": 1});
    for mut message in [
        json!({"id": 1, "method": "initialize",
               "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}}),
        json!({"method": "notifications/initialized"}),
        json!({"id": 2, "method": "tools/call", "params": {"name": "write_to_file", "arguments": arguments}}),
    ] {
        message["jsonrpc"] = "2.0".into();
        writeln!(input, "{message}").unwrap();
    }
    wait_for_prompt_after(&pty, "kilo^[[2J wants to create a.txt");
    assert!(!sandbox.ws.join("a.txt").exists());
    pty.send("y");
    let mut answers = output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let answer = answers.find(|answer| answer["id"] == 2).unwrap();
    assert_eq!(answer["result"]["structuredContent"]["status"], "written");
    assert_eq!(sandbox.read("a.txt"), "new\n");
    drop(input);
    agent.wait().unwrap();
}
