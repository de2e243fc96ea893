use anstream::adapter::strip_str;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn numbered(word: &str, count: usize) -> String {
    (1..=count).map(|number| format!("{word} {number}\n")).collect()
}

fn plain(old: &str, new: &str) -> String {
    strip_str(&paint("a.txt", Palette::BASIC, old, new)).to_string()
}

/// The stretches in reverse video.
fn marked(old: &str, new: &str) -> Vec<String> {
    let painted = paint("a.txt", Palette::BASIC, old, new);
    painted.split("\x1b[7m").skip(1).map(|rest| strip_str(rest.split("\x1b[0m").next().unwrap()).to_string()).collect()
}

#[test]
fn changed_words_are_marked() {
    assert_eq!(marked("f(a, tax);\n", "f(a, rate);\n"), ["tax", "rate"]);
    assert_eq!(marked("the quick brown fox\n", "the slow red fox\n"), ["quick brown", "slow red"]);
    assert_eq!(marked("  let a = old;\n", "  log();\n  let a = new;\n"), ["old", "new"]);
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
        let hunks = text::diff(&old, &new);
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
        let painted = paint("a.txt", Palette::for_background(None, true), &old, &format!("{old}{new}"));
        for part in painted.replace("\x1b[K", "").split('\x1b').skip(1) {
            let (style, text) = part.split_once('m').unwrap();
            prop_assert!(style.strip_prefix('[').unwrap().split(';').all(|code| code.parse::<u8>().is_ok()));
            prop_assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
        }
    }
}
