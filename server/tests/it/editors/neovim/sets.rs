//! A change to several files, as one review.

use serde_json::json;

use super::{Neovim, OLD, READY, workspace};
use crate::editors::{expect_set_without_second_file, propose_set};
use crate::support::Sandbox;

#[test]
fn forty_files_are_read_trimmed_and_accepted_at_once() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::connected(&sandbox, "", &[]);
    let call = propose_set(&sandbox);
    let before = workspace(&sandbox);
    for text in [READY, "wants to change 40 files", "Renew the files", "[x] R  after.txt", "[x] D  gone.txt", "new 1"] {
        neovim.wait_for(text);
    }
    neovim.send("]f");
    neovim.wait_for("new 2");
    neovim.send("]f");
    neovim.wait_for("File 3 of 40: before.txt → after.txt");
    neovim.send("\x17h\x17hj");
    neovim.wait_for("doomed");
    // No pause lets the diff follow the cursor before the key.
    neovim.send(r"kk\x");
    neovim.wait_for("[ ] M  f02.txt");

    neovim.send(":q\r");
    neovim.wait_for("1 waiting (:Writegate)");
    neovim.send(":Writegate\r");
    neovim.wait_for("(1 left out)");
    neovim.wait_for(READY);
    assert_eq!(workspace(&sandbox), before);
    neovim.send(r"\y");
    expect_set_without_second_file(&sandbox, call);
    assert_eq!(neovim.lua("vim.fn.tabpagenr('$')"), "1");
}

#[test]
fn each_file_keeps_its_own_edits_and_a_buffer_follows_its_rename() {
    let sandbox = Sandbox::new();
    sandbox.put("x/index.txt", OLD);
    let mut neovim = Neovim::editing(&sandbox, "");
    neovim.send("5Gma");
    let changes = json!([
        {"path": "x/index.txt", "content": OLD.replace("one", "ONE").replace("six", "SIX")},
        {"path": "a.txt", "move_to": "y/index.txt", "content": format!("zero\n{OLD}")},
    ]);
    let call = json!({"name": "change_files", "arguments": {"changes": changes}});
    let call = sandbox.start(&["call", "--json"], call.to_string());
    neovim.wait_for(READY);
    neovim.send("do]f");
    neovim.wait_for("File 2 of 2");
    neovim.insert("A", " mine");
    neovim.send(r"[f\y");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("x/index.txt"), OLD.replace("six", "SIX"));

    assert_eq!(neovim.buffer(), "zero mine|one|two|three|four|five|six");
    assert_eq!(neovim.lua("vim.fn.bufname() .. vim.fn.line('.') .. vim.fn.line(\"'a\")"), "y/index.txt66");
    neovim.send("dd:w\r");
    assert_eq!(neovim.buffer(), "zero mine|one|two|three|four|six");
    assert_eq!(sandbox.read("y/index.txt"), "zero mine\none\ntwo\nthree\nfour\nsix\n");
    assert!(!sandbox.ws.join("a.txt").exists());
}
