//! Showing a proposal, and deciding it.

use serde_json::json;

use super::{NEW, Neovim, OLD, READY, propose, workspace};
use crate::support::{Running, Sandbox};

const LAYOUT: &str = "vim.json.encode({ vim.fn.winlayout(), vim.fn.winrestcmd(), vim.fn.win_getid(), vim.o.diffopt:find('iwhite') ~= nil, vim.wo.diff, vim.fn.tabpagenr('$'), #vim.fn.getbufinfo({ bufloaded = 1 }) })";

#[test]
fn accepts_and_leaves_the_windows_as_they_were() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "vim.opt.diffopt:append('iwhite')");
    neovim.send(":tab split | tabfirst | vsplit | vertical resize 30\r");
    let layout = neovim.lua(LAYOUT);

    let call = neovim.review(&sandbox, "a.txt", NEW);
    assert_eq!(neovim.lua("vim.fn.line('.') .. tostring(vim.o.diffopt:find('iwhite'))"), "2nil");
    neovim.send(r"\y");
    let outcome = call.json();
    assert_eq!((&outcome["status"], &outcome["user_edits"]), (&json!("written"), &json!(null)));
    assert_eq!(sandbox.read("a.txt"), NEW);
    assert_eq!(neovim.buffer(), "one|TWO|three|four|FIVE|six");
    assert_eq!(neovim.lua(LAYOUT), layout);
}

#[test]
fn writes_an_edited_draft_with_a_dropped_hunk_and_a_comment() {
    let sandbox = Sandbox::new();
    let format_on_save = "vim.api.nvim_create_autocmd('BufWritePre', { command = 'normal! ggiformatted' })";
    let mut neovim = Neovim::editing(&sandbox, format_on_save);
    let call = neovim.review(&sandbox, "a.txt", NEW);
    neovim.send("]cdo");
    neovim.insert("ggA", " é😀");
    neovim.send(":wq\r");
    neovim.wait_for("saving does not accept");
    neovim.send("\\cnot five | \"ever\"\r");
    neovim.wait_for("Your comment: not five");
    assert_eq!(sandbox.read("a.txt"), OLD);

    neovim.send(":Writegate accept\r");
    let outcome = call.json();
    assert_eq!(sandbox.read("a.txt"), "one é😀\nTWO\nthree\nfour\nfive\nsix\n");
    assert!(outcome["user_edits"].as_str().unwrap().contains("-FIVE\n+five\n"), "{outcome}");
    assert_eq!(outcome["comment"], "not five | \"ever\"");
}

#[test]
fn rejects_by_command_by_key_and_by_closing() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::connected(&sandbox, "", &[]);
    let before = workspace(&sandbox);
    let ways = [":Writegate reject too long\r", r"\n", ":tabclose\r", ":q\r", "\x17h:q\r", ":bdelete\r"];
    for (index, keys) in ways.into_iter().enumerate() {
        let call = neovim.review(&sandbox, &format!("new/{index}.txt"), NEW);
        neovim.send(keys);
        let outcome = call.json();
        assert_eq!(outcome["status"], "rejected", "{keys}");
        assert_eq!(outcome["comment"].as_str(), (index == 0).then_some("too long"));
        assert_eq!(neovim.lua("vim.fn.tabpagenr('$') .. vim.fn.winnr('$')"), "11", "{keys}");
    }
    assert_eq!(workspace(&sandbox), before);
}

#[test]
fn a_doubled_key_leaves_the_next_proposal_undecided() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "");
    let first = neovim.review(&sandbox, "a.txt", NEW);
    let second = propose(&sandbox, "b.txt", "b\n");
    neovim.wait_for("(1 more waiting)");
    let third = propose(&sandbox, "c.txt", "c\n");
    neovim.wait_for("(2 more waiting)");

    neovim.send(r"\y\y");
    assert_eq!(first.json()["status"], "written");
    neovim.wait_for_review("b.txt");
    assert_eq!(neovim.lua("require('writegate').pending() .. vim.fn.tabpagenr('$')"), "22");
    assert!(!sandbox.ws.join("b.txt").exists());

    neovim.send(r"\l");
    neovim.wait_for("2: ");
    neovim.send("2\r");
    neovim.wait_for_review("c.txt");
    neovim.send(r"\y");
    assert_eq!(third.json()["status"], "written");
    neovim.wait_for_review("b.txt");
    neovim.send(r"\n");
    assert_eq!(second.json()["status"], "rejected");
}

#[test]
fn waits_for_insert_mode_to_end() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "");
    neovim.send("imine");
    neovim.wait_for("mineone");
    let call = propose(&sandbox, "b.txt", "b\n");
    neovim.wait_for("a review opens when you pause");
    neovim.send(" too ");
    neovim.wait_for("mine too one");
    neovim.send("\x1b");
    neovim.wait_for_review("b.txt");
    neovim.send(r"\y");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("b.txt"), "b\n");
    assert_eq!(neovim.buffer(), "mine too one|two|three|four|five|six+");
}

#[test]
fn keys_pressed_as_the_review_opens_go_where_they_were_meant() {
    let sandbox = Sandbox::new();
    let press =
        "vim.api.nvim_create_autocmd('TabNew', { once = true, callback = function() vim.api.nvim_input('dd') end })";
    let mut neovim = Neovim::editing(&sandbox, press);
    let call = neovim.review(&sandbox, "b.txt", "b\nc\n");
    neovim.send(r"\y");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("b.txt"), "b\nc\n");
    assert_eq!(neovim.buffer(), "two|three|four|five|six+");
}

#[test]
fn accept_from_another_tab_page_only_shows_the_review() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "require('writegate').setup({ auto_open = false })");
    let _call = propose(&sandbox, "a.txt", NEW);
    neovim.wait_for(":Writegate shows it");
    neovim.send(":Writegate accept\r");
    neovim.wait_for(READY);
    assert_eq!(neovim.lua("require('writegate').pending()"), "1");
    assert_eq!(sandbox.read("a.txt"), OLD);
}

#[test]
fn shows_warnings_and_keeps_the_agents_text_inert() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "");
    let name = "%{execute('let g:ran=1')}|let g:ran=1.txt";
    let content = "vim: set tabstop=3 :\n";
    let call = Running::start(&mut sandbox.command(&["write", name, "--json", "--line-count", "90"]), content);
    neovim.wait_for_review(name);
    neovim.wait_for("Warning, line 1: The text may be cut off");
    neovim.send(":doautocmd BufEnter\r");
    assert_eq!(neovim.lua("vim.bo.tabstop .. #vim.diagnostic.get(0)"), "81");
    neovim.send(r"\y");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(neovim.lua("vim.g.ran"), "nil");
}

#[test]
fn opens_with_both_sides_at_the_start_of_a_long_deletion() {
    let sandbox = Sandbox::new();
    let lines = |numbers: std::ops::Range<u32>| numbers.map(|number| format!("line{number};\n")).collect::<String>();
    sandbox.put("a.txt", lines(1..200));
    let mut neovim = Neovim::connected(&sandbox, "", &[]);
    let _call = neovim.review(&sandbox, "a.txt", &(lines(1..50) + &lines(120..200)));
    neovim.wait_for_screen("line 49 on both sides, and line 50 below", |screen| {
        screen.lines().any(|row| row.matches("line49;").count() == 2) && screen.contains("line50;")
    });
}

#[test]
fn undoes_a_write() {
    let sandbox = Sandbox::unattended();
    let mut neovim = Neovim::editing(&sandbox, "");
    assert_eq!(propose(&sandbox, "a.txt", NEW).json()["status"], "written");
    neovim.send(":Writegate undo\r");
    neovim.wait_for("1: a.txt");
    neovim.send("1\r");
    neovim.wait_for_review("a.txt");
    assert_eq!(sandbox.read("a.txt"), NEW);
    neovim.send(r"\y");
    neovim.wait_for("wrote a.txt");
    assert_eq!(neovim.buffer(), "one|two|three|four|five|six");
    assert_eq!(sandbox.read("a.txt"), OLD);
}
