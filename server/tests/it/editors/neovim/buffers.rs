//! Open buffers, before and after a write.

use std::fs;

use serde_json::json;

use super::{NEW, Neovim, OLD, propose};
use crate::support::Sandbox;

#[test]
fn unsaved_text_is_merged_on_accept_and_untouched_on_reject() {
    let sandbox = Sandbox::new();
    let mut neovim = Neovim::editing(&sandbox, "");
    neovim.insert("i", "mine ");
    neovim.sync();

    let call = neovim.review(&sandbox, "a.txt", NEW);
    neovim.send(r"\n");
    assert_eq!(call.json()["warnings"][0]["code"], "unsaved_changes");
    assert_eq!(neovim.buffer(), "mine one|two|three|four|five|six+");
    assert_eq!(sandbox.read("a.txt"), OLD);

    let call = neovim.review(&sandbox, "a.txt", NEW);
    neovim.send(r"\y");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), format!("mine {NEW}"));
    assert_eq!(neovim.buffer(), "mine one|TWO|three|four|FIVE|six");
}

#[test]
fn typing_goes_on_through_a_write() {
    let sandbox = Sandbox::unattended();
    let mut neovim = Neovim::editing(&sandbox, "");
    // Keys that come after the server has written the file, and before the plugin hears of it.
    neovim.send(":lua local all = require('writegate.server').client.handlers; local real = all['writegate/didWrite']; all['writegate/didWrite'] = function(...) vim.api.nvim_input(' ab'); require('writegate.async').sleep(50); return real(...) end\r");
    neovim.send("GA");
    neovim.wait_for("-- INSERT --");

    assert_eq!(propose(&sandbox, "a.txt", &format!("zero\n{OLD}")).json()["status"], "written");
    neovim.wait_for("zero");
    neovim.send("c");
    neovim.wait_for("six abc");
    neovim.send("\x1b");
    neovim.wait_for_no("-- INSERT --");
    neovim.send(":w\r");
    assert_eq!(neovim.buffer(), "zero|one|two|three|four|five|six abc");
    assert_eq!(sandbox.read("a.txt"), "zero\none\ntwo\nthree\nfour\nfive\nsix abc\n");
}

#[test]
fn a_write_changes_only_the_lines_that_differ() {
    let sandbox = Sandbox::unattended();
    let mut neovim = Neovim::editing(&sandbox, "Space = vim.api.nvim_create_namespace('test')");
    neovim.send("4Gma6Gl");
    neovim.lua("vim.api.nvim_buf_set_extmark(0, Space, 2, 1, { id = 1 })");
    neovim.sync();
    let written = format!("zero\n{NEW}");
    assert_eq!(propose(&sandbox, "a.txt", &written).json()["status"], "written");
    let stamp = fs::metadata(sandbox.ws.join("a.txt")).unwrap().modified().unwrap();

    let places = "vim.json.encode({ vim.api.nvim_win_get_cursor(0), vim.fn.line(\"'a\"), vim.api.nvim_buf_get_extmark_by_id(0, Space, 1, {}) })";
    assert_eq!(neovim.lua(places), "[[7,1],5,[3,1]]");
    assert_eq!(neovim.buffer(), "zero|one|TWO|three|four|FIVE|six");
    assert_eq!(fs::metadata(sandbox.ws.join("a.txt")).unwrap().modified().unwrap(), stamp);
    neovim.send("u");
    assert_eq!(neovim.buffer(), "one|two|three|four|five|six+");
    neovim.send(":w\r");
    neovim.wait_for("written");
    assert_eq!(sandbox.read("a.txt"), OLD);
}

#[test]
fn a_saved_buffer_never_looks_unsaved_whatever_its_form() {
    let forms: [(&str, &[u8], &[u8]); 7] = [
        ("empty", b"", b"new\nb\n"),
        ("blank", b"\n", b"new\nb\n"),
        ("no-final-newline", b"a\nb", b"new\nb\n"),
        ("crlf", b"a\r\nb\r\n", b"new\r\nb\r\n"),
        ("mixed", b"a\nb\r\n", b"new\nb\r\n"),
        ("bom", b"\xef\xbb\xbfa\nb\n", b"\xef\xbb\xbfnew\nb\n"),
        ("utf-16", b"\xff\xfea\0\n\0", b"\xff\xfen\0e\0w\0\n\0b\0\n\0"),
    ];
    let sandbox = Sandbox::unattended();
    let mut neovim = Neovim::connected(&sandbox, "", &[]);
    for (name, old, new) in forms {
        let path = sandbox.put(name, old);
        neovim.send(&format!(":silent edit {name}\r"));
        neovim.sync();
        // A warning would put the write to a person, and this would wait.
        let outcome = propose(&sandbox, name, "new\nb\n").json();
        assert_eq!((&outcome["status"], &outcome["warnings"]), (&json!("written"), &json!([])), "{name}");
        assert_eq!(fs::read(path).unwrap(), new, "{name}");
        assert_eq!(neovim.buffer().trim(), "new|b", "{name}");
    }
}

#[test]
fn a_draft_keeps_its_lack_of_a_final_newline() {
    let sandbox = Sandbox::new();
    sandbox.put("a.txt", "é😀\nb");
    let mut neovim = Neovim::connected(&sandbox, "", &["a.txt"]);
    let call = neovim.review(&sandbox, "a.txt", "é😀\nb😀c");
    neovim.send(r"xu\y");
    assert_eq!(call.json()["user_edits"], json!(null));
    assert_eq!(sandbox.read("a.txt"), "é😀\nb😀c");

    let call = neovim.review(&sandbox, "a.txt", "é😀\nxyz");
    neovim.send(r"x\y");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), "é😀\nyz");
}

#[test]
fn an_encoding_counts_only_when_the_person_states_it() {
    let sandbox = Sandbox::unattended();
    let path = sandbox.put("a.txt", b"caf\xe9\n");
    let mut neovim = Neovim::connected(&sandbox, "", &["a.txt"]);
    assert_eq!(neovim.lua("vim.bo.fileencoding"), "latin1");
    assert_eq!(propose(&sandbox, "a.txt", "thé\n").json()["reason"], "encoding");

    for (encoding, text, bytes) in [("latin1", "thé", &b"th\xe9\n"[..]), ("cp1251", "да", b"\xe4\xe0\n")] {
        neovim.send(&format!(":silent edit ++enc={encoding}\r"));
        neovim.sync();
        assert_eq!(propose(&sandbox, "a.txt", &format!("{text}\n")).json()["status"], "written");
        assert_eq!(fs::read(&path).unwrap(), bytes);
        assert_eq!(neovim.buffer(), text);
    }
}

/// A language server that reports each line that starts with "bad".
const CHECKER: &str = "
vim.lsp.config('checker', { filetypes = { 'text' }, cmd = function(editor)
  return {
    request = function(_, _, reply) reply(nil, { capabilities = { textDocumentSync = 1 } }) return true, 1 end,
    notify = function(method, params)
      if method == 'textDocument/didOpen' or method == 'textDocument/didChange' then
        local found = {}
        for index, line in ipairs(vim.split(params.textDocument.text or params.contentChanges[1].text, '\\n')) do
          local at = { line = index - 1, character = 0 }
          found[#found + 1] = line:find('^bad') and { range = { start = at, ['end'] = at }, message = line, severity = 1 } or nil
        end
        vim.schedule(function()
          editor.notification('textDocument/publishDiagnostics', { uri = params.textDocument.uri, diagnostics = found })
        end)
      end
      return true
    end,
    is_closing = function() return false end,
    terminate = function() end,
  }
end })
vim.lsp.enable('checker')";

#[test]
fn reports_new_errors_whether_or_not_the_file_is_open() {
    let sandbox = Sandbox::new();
    sandbox.put("open.txt", "bad before\n");
    sandbox.put("closed.txt", "bad before\n");
    let mut neovim = Neovim::connected(&sandbox, CHECKER, &["open.txt"]);
    for (name, text) in [
        ("open.txt", "ok\nbad now\nbad before\n"),
        ("closed.txt", "ok\nbad now\nbad before\n"),
        ("new.txt", "ok\nbad now\n"),
    ] {
        let call = neovim.review(&sandbox, name, text);
        neovim.send(r"\y");
        assert_eq!(call.json()["problems"], json!([{"line": 2, "message": "bad now"}]), "{name}");
        neovim.wait_for(&format!("Wrote {name}"));
    }
    assert_eq!(neovim.lua("#vim.fn.getbufinfo({ bufloaded = 1 })"), "1");
}
