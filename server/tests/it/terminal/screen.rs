//! What the diff shows.

use super::*;

#[test]
fn control_characters_are_shown_and_not_obeyed() {
    let sandbox = Sandbox::new();
    let content = "safe\x1b[2J\x1b]0;title\x07\x08\u{9b}1A\u{202e}end\n";
    let mut pty = write(&sandbox, "a\u{202e}txt.sh", content);
    assert!(pty.screen().contains("+safe^[[2J^[]0;title^G^H<U+009B>1A<U+202E>end"), "{}", pty.screen());
    assert!(pty.screen().contains("create a<U+202E>txt.sh"));
    pty.send("y");
    assert_eq!((pty.exit_code(), sandbox.read("a\u{202e}txt.sh").as_str()), (0, content));
    for raw in ["\x1b[2J", "\x1b]0;title", "\x08", "\u{9b}", "\u{202e}"] {
        assert!(!pty.raw().contains(raw), "{raw:?}");
    }
}

#[test]
fn warnings_clean_ups_and_form_changes_are_shown() {
    let sandbox = Sandbox::new();
    let pty = write(&sandbox, "a.py", "```python\na = 1\nb = '\u{202e}'\n```\n");
    let screen = pty.screen();
    let row_under = |text| screen.lines().skip_while(|row| !row.contains(text)).nth(1).unwrap().trim();
    assert!(row_under("wants to").starts_with("Warning:") && row_under("wants to").ends_with("(line 2)"), "{screen}");
    assert!(row_under("+a = 1").starts_with("^ Clean-up: Removed the code fence"), "{screen}");
    assert!(row_under("+b = ").starts_with("^ Warning:"), "{screen}");

    sandbox.put("b.txt", "same\r\n");
    let pty = asked(one_call(&sandbox, &["write", "b.txt", "--verbatim"], "same\n"));
    assert!(pty.screen().contains("CRLF to LF"), "{}", pty.screen());
}

#[test]
fn no_color_is_honoured() {
    for no_color in ["", "1"] {
        let sandbox = Sandbox::new();
        let mut command = one_call(&sandbox, &["write", "a.txt"], "new\n");
        command.env("NO_COLOR", no_color);
        let raw = asked(command).raw();
        assert_eq!([raw.contains("\x1b[48;5;22m"), raw.contains("\x1b[0m")], [no_color.is_empty(); 2]);
    }
}

#[test]
fn a_long_diff_is_paged_and_no_line_is_skipped() {
    let sandbox = Sandbox::new();
    let mut pty = write(&sandbox, "a.txt", &numbered("line", 70));
    let mut seen = pty.screen();
    assert!(seen.contains("wants to create") && seen.contains("25 of 70 lines shown"), "{seen}");
    for (key, next) in [("\r", "26 of 70"), ("\x1b[B", "27 of 70"), (" ", "54 of 70"), ("\x1b[6~", "+line 70")] {
        pty.send(key);
        wait_for_prompt_after(&pty, next);
        seen += &pty.screen();
    }
    assert!(!pty.screen().contains("lines shown"));
    assert!((1..=70).all(|number| seen.contains(&format!("+line {number}\n"))), "{seen}");
    pty.send("b");
    wait_for_prompt_after(&pty, "43 of 70");
    assert!(pty.screen().contains("+line 17\n") && !pty.screen().contains("+line 44"), "{}", pty.screen());
    pty.send("\x1b[A");
    wait_for_prompt_after(&pty, "42 of 70");
    pty.send("r");
    wait_for_prompt_after(&pty, "25 of 70");
    assert!(!sandbox.ws.join("a.txt").exists());
    pty.send("y");
    assert_eq!((pty.exit_code(), sandbox.read("a.txt")), (0, numbered("line", 70)));
}

#[test]
fn a_key_shows_more_context() {
    let sandbox = Sandbox::new();
    sandbox.put("a.txt", numbered("line", 40));
    let mut pty = write(&sandbox, "a.txt", &numbered("line", 40).replace("line 40", "last"));
    assert!(pty.screen().contains("line 37") && !pty.screen().contains("line 36"));
    pty.send("+");
    wait_for_prompt_after(&pty, "@@ -28,13 +28,13 @@\n28 28  line 28");
}

#[test]
fn a_long_line_is_wrapped_inside_the_margin() {
    let sandbox = Sandbox::new();
    let line = "x日本語".repeat(20) + "end";
    let pty = Pty::spawn(one_call(&sandbox, &["write", "a.txt"], &format!("{line}\n")), 24, 30);
    pty.wait_for(PROMPT);
    let screen = pty.screen();
    let rows = screen.lines().skip_while(|row| !row.starts_with("@@")).skip(1);
    assert_eq!(rows.filter_map(|row| row.get(4..)?.strip_prefix('+')).collect::<String>(), line);
}

#[test]
fn only_the_first_page_of_a_huge_diff_is_drawn() {
    for (content, rows) in
        [(numbered("line", 200_000), 24), ("x".repeat(2_000_000), 24), (numbered("line", 200_000), 0)]
    {
        let sandbox = Sandbox::new();
        let pty = Pty::spawn(one_call(&sandbox, &["write", "a.lua"], &content), rows, rows * 4);
        wait_for_prompt_after(&pty, "Space shows more");
        assert!(pty.raw().len() < 100_000);
    }
}

/// Shows a change inside a function on a terminal that reports this background, if any.
fn code_on(sandbox: &Sandbox, background: Option<&'static str>) -> Pty {
    let code = |value| format!("def total():\n{}    return {value} + len('text')\n", "    pass\n".repeat(5));
    sandbox.put("a.py", code("old"));
    let mut pty = Pty::with_background(one_call(sandbox, &["write", "a.py"], &code("new")), 30, 120, background);
    pty.wait_for(PROMPT);
    // On a busy machine the first page does not wait for its colours.
    let mut redraws = 0;
    while pty.colours_of("+    return", "return").0 == pty.colours_of("+    return", "+").0 {
        redraws += 1;
        assert!(redraws < 100, "no syntax colour came");
        press_for_new_prompt(&mut pty, "r");
    }
    pty
}

#[test]
fn code_has_syntax_colour_marked_words_and_its_function_in_the_header() {
    for background in [Some("0000/0000/0000"), Some("ffff/ffff/ffff"), None] {
        let pty = code_on(&Sandbox::new(), background);
        assert!(pty.screen().contains("@@ -4,4 +4,4 @@ def total():"), "{}", pty.screen());
        let [keyword, word, string] = ["return", "new", "text"].map(|text| pty.colours_of("+    return", text));
        assert!(keyword.0 != string.0 && keyword.1 == string.1 && keyword.1 != word.1);
        // An answer that comes late counts as none.
        let (dark, light) = (vt100::Color::Idx(22), vt100::Color::Idx(194));
        assert!(keyword.1 == dark || keyword.1 == light && background == Some("ffff/ffff/ffff"));
    }
    crate::support::wait_until("a light background gets light tints", || {
        code_on(&Sandbox::new(), Some("ffff/ffff/ffff")).colours_of("+    return", "+").1 == vt100::Color::Idx(194)
    });
}
