//! Properties of diffs and of a file's form, over the real protocol.

#[cfg(unix)]
mod against_git;

use std::cell::RefCell;
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use crate::support::{Editor, Sandbox, accept, check_property, client_capabilities, reject, write_params};

const LINES: &[&str] = &["", "}", "let a = 1;", "\tb  ", "привет", "x\u{c}y"];

/// The label to state, if any, and the bytes of a text.
fn encode(form: &str, text: &str) -> (Option<&'static str>, Vec<u8>) {
    let units = text.encode_utf16();
    match form {
        "utf-8" => (None, text.into()),
        "utf-8 bom" => (None, format!("\u{feff}{text}").into()),
        "utf-16le bom" => (None, [0xfeff].into_iter().chain(units).flat_map(u16::to_le_bytes).collect()),
        "utf-16be bom" => (None, [0xfeff].into_iter().chain(units).flat_map(u16::to_be_bytes).collect()),
        "windows-1251" => (Some("windows-1251"), encoding_rs::WINDOWS_1251.encode(text).0.into()),
        _ => (Some("shift_jis"), encoding_rs::SHIFT_JIS.encode(text).0.into()),
    }
}

#[test]
fn any_form_survives_and_one_changed_line_changes_only_its_bytes() {
    let forms = select(&["utf-8", "utf-8 bom", "utf-16le bom", "utf-16be bom", "windows-1251", "shift_jis"][..]);
    let ends = select(vec![&["\n"][..], &["\r\n"], &["\r"], &["\n", "\r\n"], &["\r\n", "\r\n", "\r"]]);
    let lines = ends.prop_flat_map(|ends| vec((select(LINES), select(ends)), 1..12));
    let sandbox = Sandbox::new();
    let editor = RefCell::new(Editor::start(&sandbox));

    check_property(
        300,
        (forms, lines, any::<bool>(), any::<bool>(), any::<Index>()),
        |(form, mut lines, has_last_end, sends_lf, changed)| {
            if !has_last_end {
                lines.push(("last", ""));
            }
            let stored = |lines: &[(&str, &str)]| {
                encode(form, &lines.iter().flat_map(|(text, end)| [*text, *end]).collect::<String>())
            };
            let (encoding, bytes) = stored(&lines);
            let file = sandbox.put("a.txt", bytes);
            let propose = |lines: &[(&str, &str)]| {
                let content: String = lines
                    .iter()
                    .flat_map(|&(text, end)| [text, if sends_lf && !end.is_empty() { "\n" } else { end }])
                    .collect();
                let params =
                    json!({"path": "a.txt", "content": content, "line_count": lines.len(), "encoding": encoding});
                editor.borrow_mut().call_reviewing("write_to_file", params, |_| accept())["status"].take()
            };
            assert_eq!(propose(&lines), "unchanged");
            changed.get_mut(&mut lines).0 = "changed";
            assert_eq!(propose(&lines), "written");
            assert_eq!(fs::read(file).unwrap(), stored(&lines).1);
        },
    );
}

#[test]
fn edits_turn_the_base_into_the_proposal_in_each_position_encoding() {
    let sandbox = Sandbox::new();
    let editors = ["utf-8", "utf-16", "utf-32"].map(|encoding| {
        let mut capabilities = client_capabilities();
        capabilities["general"] = json!({"positionEncodings": ["other", encoding]});
        let editor = Editor::on(&sandbox, &[&sandbox.ws], capabilities);
        assert_eq!(editor.initialized["capabilities"]["positionEncoding"], encoding);
        RefCell::new(editor)
    });

    let (sizes, variety, churn) =
        (select(&[0, 1, 5, 40, 40, 900, 6000][..]), select(&[1, 3, 50, 100_000][..]), select(&[1, 10, 50, 100][..]));
    check_property(120, (any::<u64>(), sizes, variety, churn, 0..3usize), |(seed, size, variety, churn, editor)| {
        let mut random = fastrand::Rng::with_seed(seed);
        let line = |random: &mut fastrand::Rng| format!("é😀{}\n", random.usize(..variety));
        let old: Vec<_> = (0..size).map(|_| line(&mut random)).collect();
        let mut new = vec![line(&mut random); random.usize(..2)];
        for kept in &old {
            match (random.usize(..100) < churn).then(|| random.usize(..3)) {
                None => new.push(kept.clone()),
                Some(count) => new.extend((0..count).map(|_| line(&mut random))),
            }
        }
        let [old, new] = [old, new].map(|lines| lines.concat() + ["", "😀 é", "é"][random.usize(..3)]);
        sandbox.put("a.txt", &old);
        let mut params = write_params("a.txt", &new);
        params["verbatim"] = true.into();
        let outcome = editors[editor].borrow_mut().call_reviewing("write_to_file", params, |shown| {
            assert!(shown.base() == old && shown.proposal() == new);
            reject()
        });
        assert_eq!(outcome["status"], if old == new { "unchanged" } else { "rejected" });
    });
}

#[test]
fn scattered_changes_to_a_large_file_give_one_small_edit_each() {
    let sandbox = Sandbox::new();
    let text = |mark: &str| {
        (0..20_000).map(|n| format!("line {}{}\n", n % 700, if n % 100 == 7 { mark } else { "" })).collect::<String>()
    };
    sandbox.put("a.txt", text(""));
    let mut editor = Editor::start(&sandbox);
    editor.request("write_to_file", write_params("a.txt", &text(" changed")));
    let review = &editor.next_review().params["review"];
    assert_eq!([&review["added"], &review["removed"], &review["first_line"]], [200, 200, 8]);
}

#[test]
fn typing_is_followed_in_each_position_encoding() {
    for (encoding, column) in [("utf-8", 6), ("utf-16", 3), ("utf-32", 2)] {
        let sandbox = Sandbox::new();
        sandbox.put("a b.txt", "one\u{c}\r\né😀z\r\nend\r\n");
        let mut capabilities = client_capabilities();
        capabilities["general"] = json!({"positionEncodings": [encoding]});
        let mut editor = Editor::on(&sandbox, &[&sandbox.ws], capabilities);
        editor.open(&sandbox.uri("a b.txt").replace(".txt", "%2Etxt"), &sandbox.read("a b.txt"));
        editor.open(&sandbox.uri("a b.txt").replace("file:", "git:"), "another document\n");
        let insert = |line, character, text| json!({"range": {"start": {"line": line, "character": character}, "end": {"line": line, "character": character}}, "text": text});
        let changes = [insert(1, column, "!"), insert(2, 99, "?"), insert(99, 0, "more")];
        editor.notify(
            "textDocument/didChange",
            json!({"textDocument": {"uri": sandbox.uri("a b.txt"), "version": 2}, "contentChanges": changes}),
        );
        editor.request("write_to_file", write_params("a b.txt", "x\n"));
        assert_eq!(editor.next_review().base(), "one\u{c}\né😀!z\nend?\nmore");
    }
}

#[test]
fn the_editor_can_state_the_encoding() {
    let sandbox = Sandbox::new();
    let file = sandbox.put("a.txt", b"caf\xe9\n");
    let mut editor = Editor::start(&sandbox);
    editor.open(&sandbox.uri("a.txt"), "café\n");
    editor.notify(
        "writegate/bufferState",
        json!({"uri": sandbox.uri("a.txt"), "version": 1, "modified": false, "encoding": "windows-1252"}),
    );
    let outcome = editor.call_reviewing("write_to_file", write_params("a.txt", "café\nthé\n"), |_| accept());
    assert_eq!((&outcome["warnings"], fs::read(file).unwrap()), (&json!([]), b"caf\xe9\nth\xe9\n".to_vec()));
}
