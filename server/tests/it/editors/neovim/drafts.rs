//! What the person typed into a draft outlives its review.

use super::{NEW, NOTING_SERVER_ID, Neovim, OLD, signal};
use crate::support::{Running, Sandbox};

const ENDED: &str = ":q closes this";

fn edit_a_draft(sandbox: &Sandbox, config: &str) -> (Neovim, Running) {
    let mut neovim = Neovim::editing(sandbox, config);
    let call = neovim.review(sandbox, "a.txt", NEW);
    neovim.insert("A", " mine");
    (neovim, call)
}

fn withdraw(sandbox: &Sandbox, mut call: Running) {
    signal(sandbox, "-INT", &call.child().id().to_string());
    assert_eq!(call.json()["status"], "cancelled");
}

/// Opens the newest kept draft of `a.txt`, and gives its lines.
fn kept_draft(neovim: &mut Neovim) -> String {
    neovim.sync();
    neovim.send(":Writegate drafts\r");
    neovim.pick("a.txt  ");
    neovim.wait_for("draft: a.txt");
    neovim.lua("table.concat(vim.fn.getbufline(vim.fn.bufnr('draft: a.txt'), 1, '$'), '|')")
}

#[test]
fn a_withdrawn_review_closes_but_not_under_someone_who_is_typing() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "");
    withdraw(&sandbox, neovim.review(&sandbox, "a.txt", NEW));
    neovim.wait_for_no("FIVE");

    let call = neovim.review(&sandbox, "a.txt", NEW);
    neovim.send("A mine");
    neovim.wait_for("TWO mine");
    withdraw(&sandbox, call);
    neovim.wait_for(ENDED);
    neovim.insert("", " too");
    neovim.wait_for_no(ENDED);
    assert_eq!(kept_draft(&mut neovim), "one|TWO mine too|three|four|FIVE|six");
    assert_eq!(sandbox.read("a.txt"), OLD);
}

#[test]
fn a_conflict_keeps_the_draft_and_the_comment() {
    let sandbox = Sandbox::new();
    let (mut neovim, call) = edit_a_draft(&sandbox, "");
    sandbox.put("a.txt", OLD.replace("two", "theirs"));
    neovim.send(":Writegate accept nearly right\r");
    assert_eq!(call.json()["status"], "conflict");
    neovim.wait_for("Conflict");
    assert_eq!(kept_draft(&mut neovim), "one|TWO mine|three|four|FIVE|six");
    neovim.wait_for("nearly right");
}

#[test]
fn only_edit_with_a_bang_restores_the_agents_text() {
    let sandbox = Sandbox::new();
    let (mut neovim, _call) = edit_a_draft(&sandbox, "");
    neovim.save_draft();
    for (keys, line) in [(":edit\r", "TWO mine"), (":edit!\r", "TWO"), ("u", "TWO mine")] {
        neovim.send(keys);
        assert_eq!(neovim.lua("vim.fn.getline(2)"), line, "{keys}");
    }
}

#[test]
fn typing_goes_on_through_the_servers_death() {
    let sandbox = Sandbox::new();
    let (mut neovim, call) = edit_a_draft(&sandbox, NOTING_SERVER_ID);
    let first = sandbox.read("../home/pid");
    neovim.send("A and");
    neovim.wait_for("TWO mine and");
    signal(&sandbox, "-9", first.trim());
    neovim.wait_for_screen("a new server", |_| sandbox.read("../home/pid") != first);
    neovim.insert("", " more");
    neovim.sync();
    neovim.wait_for_review("a.txt");
    neovim.send(r"\y");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), NEW.replace("TWO", "TWO mine and more"));
}

#[test]
fn after_quitting_the_next_neovim_has_the_review_with_the_draft_and_comments() {
    let sandbox = Sandbox::new();
    let (mut neovim, call) = edit_a_draft(&sandbox, "");
    neovim.send(":Writegate comment in general\r:Writegate line-comment just here\rgg$x:qa\r");
    assert_eq!(neovim.exit_code(), 0);
    assert_eq!(sandbox.read("a.txt"), OLD);

    let mut neovim = Neovim::spawn(&sandbox, &sandbox.ws, &[]);
    neovim.wait_for_review("a.txt");
    neovim.wait_for("Your comment, line 2: just here");
    neovim.send(r"\y");
    assert_eq!(call.json()["comment"], "in general");
    assert_eq!(sandbox.read("a.txt"), "on\nTWO mine\nthree\nfour\nFIVE\nsix\n");
}
