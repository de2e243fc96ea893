//! Emacs with Eglot, and no plugin.

use super::{NEW, OLD, manual_blocks, propose, workspace};
use crate::support::{Pty, Sandbox};

const QUESTION: &str = "Choose an option: Later";

fn start(sandbox: &Sandbox) -> Pty {
    // Compiling in the background only takes time, and lock files would count as changes to the workspace.
    let quiet =
        "(setq native-comp-jit-compilation nil create-lockfiles nil make-backup-files nil auto-save-default nil)";
    sandbox.put("../home/.emacs.d/early-init.el", quiet);
    sandbox.put("../home/.emacs.d/init.el", &manual_blocks("emacs", "elisp")[0]);
    sandbox.put("a.txt", OLD);
    let mut emacs = Pty::spawn(Pty::command(sandbox, &["emacs", "-nw", "--no-splash", "a.txt"]), 50, 120);
    emacs.wait_for("three");
    emacs.send("\x1bxwritegate\r");
    emacs.wait_for("[eglot:ws]");
    emacs
}

fn shows(screen: &str, line: &str) -> bool {
    screen.lines().any(|shown| shown.trim() == line)
}

fn run_code_action(emacs: &mut Pty, title: &str) {
    emacs.wait_for_screen("the question to go", |screen| !screen.contains(QUESTION));
    emacs.send("\x1bxeglot-code-actions\r");
    emacs.wait_for("Pick an action");
    emacs.send(&format!("{title}\t\r"));
}

#[test]
fn accepts_by_the_question_and_rejects_in_the_diff() {
    let sandbox = Sandbox::new();
    let mut emacs = start(&sandbox);
    let before = workspace(&sandbox);
    let call = propose(&sandbox, "a.txt", NEW);
    emacs.wait_for("+FIVE");
    emacs.wait_for(QUESTION);
    assert_eq!(workspace(&sandbox), before);
    emacs.send("\x1b\x7fA\t\r");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), NEW);
    emacs.wait_for_screen("the buffer, reloaded", |screen| shows(screen, "FIVE") && !screen.contains(":**-"));

    let before = workspace(&sandbox);
    let local_variables = "fresh\nLocal Variables:\neval: (message \"ran\")\nEnd:\n";
    let call = propose(&sandbox, "new/b.txt", local_variables);
    emacs.wait_for("+fresh");
    emacs.wait_for(QUESTION);
    emacs.send("\r\x18o");
    run_code_action(&mut emacs, "Reject");
    assert_eq!(call.json()["status"], "rejected");
    assert_eq!(workspace(&sandbox), before);
    assert!(!emacs.raw().contains("may not be safe"));
}

#[test]
fn accepts_from_a_buffer_with_unsaved_text() {
    let sandbox = Sandbox::new();
    let mut emacs = start(&sandbox);
    let call = propose(&sandbox, "a.txt", NEW);
    emacs.wait_for("+FIVE");
    emacs.wait_for(QUESTION);
    emacs.send("\x07");
    emacs.wait_for_screen("the question to go", |screen| !screen.contains(QUESTION));
    emacs.send("mine ");
    emacs.wait_for("mine one");
    assert_eq!(sandbox.read("a.txt"), OLD);

    run_code_action(&mut emacs, "Accept");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), format!("mine {NEW}"));
    emacs.wait_for_screen("the buffer, updated", |screen| shows(screen, "mine one") && shows(screen, "FIVE"));
    emacs.send("more \x18\x13");
    emacs.wait_for("Save anyway?");
    emacs.send("yes\r");
    emacs.wait_for("really edit the buffer?");
    emacs.send("y");
    emacs.wait_for("Wrote /");
    assert_eq!(sandbox.read("a.txt"), format!("mine more {NEW}"));
}
