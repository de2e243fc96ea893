//! What the person typed into a draft outlives its review.

use std::fs;

use super::{NEW, Neovim, OLD};
use crate::support::{Running, Sandbox};

const KEPT: &str = "Your edits are kept";

fn edit_a_draft(sandbox: &Sandbox, config: &str) -> (Neovim, Running) {
    let mut neovim = Neovim::editing(sandbox, config);
    let call = neovim.review(sandbox, "a.txt", NEW);
    neovim.insert("A", " mine");
    (neovim, call)
}

fn withdraw(sandbox: &Sandbox, mut call: Running) {
    assert!(sandbox.program("kill").args(["-INT", &call.child().id().to_string()]).status().unwrap().success());
    assert_eq!(call.json()["status"], "cancelled");
}

fn kept_drafts(sandbox: &Sandbox) -> Vec<String> {
    let folders = fs::read_dir(sandbox.home.join(".local/state/nvim/writegate-drafts")).into_iter().flatten();
    folders.filter_map(|folder| fs::read_to_string(folder.unwrap().path().join("a.txt")).ok()).collect()
}

#[test]
fn a_withdrawn_review_closes_unless_it_was_edited() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "");
    withdraw(&sandbox, neovim.review(&sandbox, "a.txt", NEW));
    neovim.wait_for_no("FIVE");

    let call = neovim.review(&sandbox, "a.txt", NEW);
    neovim.send("A mine");
    neovim.wait_for("TWO mine");
    withdraw(&sandbox, call);
    neovim.wait_for(KEPT);
    neovim.insert("", " too");
    neovim.send(r"\y");
    neovim.wait_for("can no longer be accepted");
    neovim.send(":q\r");
    neovim.wait_for_no(KEPT);
    assert_eq!(kept_drafts(&sandbox), [NEW.replace("TWO", "TWO mine too")]);
    assert_eq!(sandbox.read("a.txt"), OLD);
}

#[test]
fn a_conflict_brings_the_draft_back() {
    let sandbox = Sandbox::new();
    let (mut neovim, call) = edit_a_draft(&sandbox, "");
    sandbox.put("a.txt", OLD.replace("two", "theirs"));
    neovim.send(r"\y");
    assert_eq!(call.json()["status"], "conflict");
    neovim.wait_for_screen("the draft", |screen| screen.contains("Not written.") && screen.contains("TWO mine"));
    assert_eq!(kept_drafts(&sandbox), [NEW.replace("TWO", "TWO mine")]);
}

#[test]
fn a_dead_server_leaves_the_draft_and_is_restarted() {
    let sandbox = Sandbox::new();
    let noting_its_id = "require('writegate').setup({ cmd = { 'sh', '-c', 'echo $$ > ~/pid; exec writegate lsp' } })";
    let (mut neovim, call) = edit_a_draft(&sandbox, noting_its_id);
    assert!(sandbox.program("kill").args(["-9", sandbox.read("../home/pid").trim()]).status().unwrap().success());
    assert_eq!(call.json()["status"], "cancelled");
    neovim.wait_for(KEPT);
    neovim.send(":q\r");
    neovim.sync();

    let call = neovim.review(&sandbox, "a.txt", NEW);
    neovim.insert("A", " again");
    neovim.send(r"\y");
    assert_eq!(call.json()["status"], "written");
    neovim.wait_for("wrote a.txt");
    assert_eq!(kept_drafts(&sandbox), [NEW.replace("TWO", "TWO mine")]);
}

#[test]
fn quitting_cancels_and_the_next_neovim_offers_the_draft() {
    let sandbox = Sandbox::new();
    let (mut neovim, call) = edit_a_draft(&sandbox, "");
    neovim.send(":qa!\r");
    assert_eq!(neovim.exit_code(), 0);
    assert_eq!(call.json()["status"], "cancelled");
    assert_eq!(sandbox.read("a.txt"), OLD);

    let mut neovim = Neovim::spawn(&sandbox, &sandbox.ws, &[]);
    neovim.wait_for(":Writegate drafts");
    neovim.send(":Writegate drafts\r");
    neovim.wait_for("1: ");
    neovim.send("1\r");
    neovim.wait_for("TWO mine");
}
