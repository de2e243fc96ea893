//! What the diff shows.

use anstream::adapter::strip_str;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use writegate::terminal::paint_diff;

use super::*;

fn plain(old: &str, new: &str) -> String {
    strip_str(&paint_diff(old, new)).to_string()
}

/// The stretches in reverse video.
fn marked(old: &str, new: &str) -> Vec<String> {
    let painted = paint_diff(old, new);
    painted.split("\x1b[7m").skip(1).map(|rest| strip_str(rest.split("\x1b[0m").next().unwrap()).to_string()).collect()
}

#[test]
fn changed_words_are_marked() {
    assert_eq!(marked("f(a, tax);\n", "f(a, rate);\n"), ["tax", "rate"]);
    assert_eq!(marked("the quick brown fox\n", "the slow red fox\n"), ["quick brown", "slow red"]);
    assert!(marked("nothing alike\n", "wholly different\n").is_empty());
    assert_eq!(marked(&numbered("let old =", 500), &numbered("let new =", 500)), [["old"; 500], ["new"; 500]].concat());
    let long = "é ".repeat(50_000);
    assert_eq!(marked(&format!("{long}è{long}\n"), &format!("{long}ê{long}\n")), ["è", "ê"]);
}

#[test]
fn changed_whitespace_is_visible_without_colour() {
    for (old, new, shown) in [
        ("    a b\n", "\ta b\n", "1   -····a b\n  1 +→   a b\n"),
        ("a b\n", "a b \n", "1   -a b\n  1 +a b·\n"),
        ("a b\n", "a\u{a0}b\n", "1   -a·b\n  1 +a<U+00A0>b\n"),
        ("a+b\n", "a + b\n", "1   -a+b\n  1 +a·+·b\n"),
        ("a\n", "a", "1   -a\n  1 +a\n\\ No newline at end of file\n"),
    ] {
        assert_eq!(plain(old, new), format!("@@ -1,1 +1,1 @@\n{shown}"));
    }
    let huge = plain(&numbered("    x", 10_000), &numbered("\tx", 10_000));
    assert!(huge.contains("-····x·5000\n") && huge.contains("+→   x·5000\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_changed_line_is_shown_under_its_number(old in "[abé .\n\n]{0,60}", new in "[abé .\n\n]{0,60}") {
        let hunks = writegate::text::diff(&old, &new);
        let shown = plain(&old, &new).replace('·', " ");
        for hunk in hunks {
            for (number, line) in hunk.old.lines.zip(old[hunk.old.bytes].lines()) {
                let is_it = |row: &str| row.split_once('-').is_some_and(|(margin, text)| margin.trim().parse() == Ok(number + 1) && text == line);
                prop_assert!(shown.lines().any(is_it), "{shown}");
            }
            for (number, line) in hunk.new.lines.zip(new[hunk.new.bytes].lines()) {
                let row = format!(" {} +{line}\n", number + 1);
                prop_assert!(shown.contains(&row), "{shown}");
            }
        }
    }

    #[test]
    fn any_text_is_painted_with_styles_as_its_only_escapes(old in "(?s).{0,40}", new in "(?s).{0,40}") {
        let painted = paint_diff(&old, &format!("{old}{new}"));
        for part in painted.split('\x1b').skip(1) {
            let (style, text) = part.split_once('m').unwrap();
            prop_assert!(style.strip_prefix('[').unwrap().parse::<u8>().is_ok());
            prop_assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
        }
    }
}

#[test]
fn control_characters_are_shown_and_not_obeyed() {
    let sandbox = Sandbox::new();
    let content = "safe\x1b[2J\x1b]0;title\x07\x08\u{9b}1A\u{202e}end\n";
    let mut pty = write(&sandbox, "a\u{202e}txt.sh", content);
    assert!(pty.screen().contains("+safe^[[2J^[]0;title^G^H<U+009B>1A<U+202E>end"), "{}", pty.screen());
    assert!(pty.screen().contains("create a<U+202E>txt.sh"));
    pty.send("y");
    assert_eq!((pty.exit_code(), sandbox.read("a\u{202e}txt.sh").as_str()), (0, content));
    for raw in ["\x1b[2J", "\x1b]", "\x07", "\x08", "\u{9b}", "\u{202e}"] {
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
        assert_eq!([raw.contains("\x1b[32m"), raw.contains("\x1b[0m")], [no_color.is_empty(); 2]);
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
    pty.send("r");
    wait_for_prompt_after(&pty, "25 of 70");
    assert!(!sandbox.ws.join("a.txt").exists());
    pty.send("y");
    assert_eq!((pty.exit_code(), sandbox.read("a.txt")), (0, numbered("line", 70)));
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
        let pty = Pty::spawn(one_call(&sandbox, &["write", "a.txt"], &content), rows, rows * 4);
        wait_for_prompt_after(&pty, "Space shows more");
        assert!(pty.raw().len() < 50_000);
    }
}
