//! A review moves between Neovim and other reviewers, with its draft.

use super::{NEW, NOTING_SERVER_ID, Neovim, OLD, propose, signal};
use crate::support::{BINARY, Editor, Pty, Sandbox, wait_until};

const PROMPT: &str = "[y/n";

fn accept_in_the_terminal(sandbox: &Sandbox, line: &str) -> Pty {
    let mut terminal = Pty::start(sandbox, &[BINARY, "review"]);
    terminal.wait_for(line);
    terminal.wait_for(PROMPT);
    terminal.send("y");
    terminal
}

#[test]
fn the_terminal_gets_the_draft_of_a_killed_neovim() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "");
    let call = neovim.review(&sandbox, "a.txt", NEW);
    neovim.insert("A", " mine");
    neovim.save_draft();
    // The terminal runs only Neovim's user interface. The editor is another process.
    let editor = neovim.lua("vim.fn.getpid()");
    signal(&sandbox, "-9", &editor);

    let _terminal = accept_in_the_terminal(&sandbox, "TWO mine");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), NEW.replace("TWO", "TWO mine"));
}

#[test]
fn neovim_gets_the_draft_of_a_killed_terminal() {
    let sandbox = Sandbox::new();
    sandbox.put("a.txt", OLD);
    let mut command = Pty::command(&sandbox, &[BINARY, "review"]);
    command.env("EDITOR", "sed -i s/TWO/TWO-mine/");
    let mut terminal = Pty::spawn(command, 30, 120);
    crate::editors::wait_for_server(&sandbox);
    let call = propose(&sandbox, "a.txt", NEW);
    terminal.wait_for(PROMPT);
    terminal.send("e");
    terminal.wait_for("TWO-mine");
    wait_until("the draft is stored", || {
        let id = sandbox.json(&["status"], "")["pending"][0]["id"].as_str().unwrap().to_owned();
        String::from_utf8_lossy(&sandbox.run(&["show", &id, "--part", "typed"], "").stdout).contains("TWO-mine")
    });
    signal(&sandbox, "-9", &terminal.child.process_id().unwrap().to_string());
    terminal.exit_code();

    let mut neovim = Neovim::connected(&sandbox, "", &[]);
    neovim.wait_for_review("a.txt");
    neovim.wait_for("TWO-mine");
    neovim.send(r"\y");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), NEW.replace("TWO", "TWO-mine"));
}

#[test]
fn the_terminal_takes_over_from_a_suspended_neovim() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, NOTING_SERVER_ID);
    let call = neovim.review(&sandbox, "a.txt", NEW);
    neovim.insert("A", " mine");
    neovim.save_draft();
    let processes = [neovim.lua("vim.fn.getpid()"), sandbox.read("../home/pid").trim().to_owned()];
    let suspended = Suspended::new(&sandbox, &processes);

    let _terminal = accept_in_the_terminal(&sandbox, "TWO mine");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), NEW.replace("TWO", "TWO mine"));

    drop(suspended);
    neovim.wait_for_no("Proposed");
    assert_eq!(neovim.lua("require('writegate').pending()"), "0");
}

/// Stopped processes, which go on when this is dropped.
struct Suspended<'a>(&'a Sandbox, &'a [String]);

impl<'a> Suspended<'a> {
    fn new(sandbox: &'a Sandbox, processes: &'a [String]) -> Self {
        for process in processes {
            signal(sandbox, "-STOP", process);
        }
        Self(sandbox, processes)
    }
}

impl Drop for Suspended<'_> {
    fn drop(&mut self) {
        for process in self.1 {
            signal(self.0, "-CONT", process);
        }
    }
}

#[test]
fn lists_a_review_that_another_editor_holds_and_takes_it_over() {
    let sandbox = Sandbox::new();
    let mut other = Editor::start(&sandbox);
    let call = propose(&sandbox, "a.txt", NEW);
    other.next_review();

    let mut neovim = Neovim::connected(&sandbox, "", &[]);
    neovim.wait_for("1 waiting (:Writegate)");
    neovim.send(":Writegate list\r");
    neovim.pick("a.txt  (open in ");
    other.next_of("writegate/closeReview");
    neovim.wait_for_review("a.txt");
    neovim.send(r"\y");
    assert_eq!(call.json()["status"], "written");
}

#[test]
fn a_comment_that_is_typed_through_a_take_over_is_kept() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "");
    let _call = neovim.review(&sandbox, "a.txt", NEW);
    neovim.send(r"\chalf a");
    neovim.wait_for("agent: half a");

    let mut other = Editor::start(&sandbox);
    let id = other.status_where(|status| status["pending"][0].is_object())["pending"][0]["id"].take();
    other.request("writegate/openReview", serde_json::json!({"id": id}));
    other.next_review();
    neovim.send(" comment\r");
    crate::support::wait_until("the comment is kept", || {
        other.call("writegate/historyEntry", serde_json::json!({"id": id}))["comment"] == "half a comment"
    });
    assert_eq!(other.call("writegate/history", serde_json::json!({}))[0]["has_draft"], true);
}
