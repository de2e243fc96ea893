//! Properties of the forgiving match, on seeded random texts. `fixtures/cases/edit.toml` has the single cases.

use fastrand::Rng;

use super::*;
use crate::outcome::Reason;

fn apply(text: &str, old: &str, new: &str) -> Result<Patched, Miss> {
    let edit = Edit { old: old.to_owned(), new: new.to_owned(), replace_all: false };
    super::apply("a", &[edit], text, u64::MAX)
}

/// Each as a file may have it, and as a model would send it.
const WORDS: [(&str, &str); 8] = [
    ("“hi”", "\"hi\""),
    ("it’s", "it's"),
    ("5\u{a0}kg", "5 kg"),
    ("cre\u{300}me", "crème"),
    ("é한", "e\u{301}\u{1112}\u{1161}\u{11ab}"),
    ("a\tb", "a   b"),
    ("f(x);", "f(x);"),
    ("}", "}"),
];

/// Lines as the file has them and as they are sent. The word `NAME` is in one of them.
fn block(random: &mut Rng) -> (String, String) {
    let (own_step, sent_step) = [("\t", "    "), ("\t", "  "), ("    ", "\t"), ("  ", "  ")][random.usize(..4)];
    let (own_depth, sent_depth) = (random.usize(..3), random.usize(..3));
    let count = random.usize(1..6);
    let named = random.usize(..count);
    let (mut own, mut sent) = (String::new(), String::new());
    for line in 0..count {
        let depth = if line == 0 { 0 } else { random.usize(..3) };
        let (first, last) = (WORDS[random.usize(..WORDS.len())], WORDS[random.usize(..WORDS.len())]);
        let (middle, trailing) = (if line == named { "NAME" } else { "word" }, ["", "", " ", "\t"][random.usize(..4)]);
        own += &format!("{}{} {middle} {}{trailing}\n", own_step.repeat(own_depth + depth), first.0, last.0);
        sent += &format!("{}{} {middle} {}\n", sent_step.repeat(sent_depth + depth), first.1, last.1);
    }
    (own, sent)
}

fn surroundings(random: &mut Rng) -> String {
    block(random).0.replace("NAME", "other")
}

#[test]
fn a_forgiving_match_changes_no_byte_but_those_that_the_edit_changes() {
    let mut random = Rng::with_seed(1);
    let mut forgiven = 0;
    for _ in 0..3000 {
        let (own, sent) = block(&mut random);
        let text = [surroundings(&mut random), own, surroundings(&mut random)].concat();
        let old = if random.bool() { sent.trim_end() } else { &sent };
        let edited = apply(&text, old, &old.replace("NAME", "new name")).unwrap_or_else(|_| panic!("{text:?} {old:?}"));
        assert_eq!(edited.text, text.replace("NAME", "new name"), "{old:?}");
        assert_eq!(edited.remarks.is_empty(), text.contains(old), "{text:?} {old:?}");
        forgiven += edited.remarks.len();
    }
    assert!(forgiven > 2500, "{forgiven}");
}

#[test]
fn a_forgiving_match_never_picks_between_two_places() {
    let mut random = Rng::with_seed(2);
    let mut refused = 0;
    for _ in 0..3000 {
        let (own, sent) = block(&mut random);
        let twin = match random.usize(..3) {
            0 => own.clone(),
            1 => sent.replace('\n', " \n"),
            _ => own.lines().map(|line| format!("\t{line}\n")).collect(),
        };
        let mut parts = [own, twin, surroundings(&mut random)];
        random.shuffle(&mut parts);
        let text = parts.concat();
        if !text.contains(&sent) {
            let Err(Miss { refusal, .. }) = apply(&text, &sent, "new") else { panic!("{text:?} {sent:?}") };
            assert_eq!(refusal.reason, Reason::AmbiguousMatch, "{text:?} {sent:?}");
            refused += 1;
        }
    }
    assert!(refused > 2500, "{refused}");
}

#[test]
fn any_edit_leaves_the_text_around_it_alone_or_is_refused() {
    const PARTS: [&str; 14] = [" ", "  ", "\t", "\n", "\n", "a", "b", "'", "’", "\u{a0}", "é", "e", "\u{301}", "1|"];
    let mut random = Rng::with_seed(3);
    let mut forgiven = 0;
    for _ in 0..6000 {
        let [middle, old, new] = [0..14, 1..5, 0..5]
            .map(|count| (0..random.usize(count)).map(|_| PARTS[random.usize(..PARTS.len())]).collect::<String>());
        let text = format!("<{middle}>");
        let Ok(edited) = apply(&text, &old, &new) else { continue };
        assert!(edited.text.starts_with('<') && edited.text.ends_with('>'), "{text:?} {old:?} {new:?}");
        assert_eq!(apply(&text, &old, &old).ok().map(|edited| edited.text), Some(text), "{old:?}");
        forgiven += edited.remarks.len();
    }
    assert!(forgiven > 100, "{forgiven}");
}

#[test]
fn the_remark_names_each_slip() {
    for (text, old, slips) in [
        ("\ta\n", "    a", "tabs for spaces"),
        ("  a\n  b\n", "a\nb", "a constant indent"),
        ("a \nb\n", "a\nb", "trailing blanks"),
        ("it’s\n", "it's", "curly quotes"),
        ("e\u{301}\u{a0}b\n", "é b", "no-break spaces and Unicode composition"),
    ] {
        let remark = format!("old_string matched apart from {slips}. The file keeps its own characters.");
        assert_eq!(apply(text, old, "c").unwrap().remarks, [remark]);
    }
}

#[test]
fn a_loose_match_with_no_certain_result_is_refused_with_its_cause() {
    for (text, old, new, cause) in [
        ("    max = 1\n", "x = 1 ", "y = 2 ", "inside a word"),
        ("a_x = 1\n", "x = 1 ", "y = 2 ", "inside a word"),
        ("if a:\n\tx = 100\n", "if a:\n    x = 1", "if a:\n    x = 2", "inside a word"),
        ("if a:\n\tx = 1.5\n", "if a:\n    x = 1", "if a:\n    x = 2", "inside a word"),
        ("s = \"hi\";\n", "s = “hi”;", "s = “ho”; t = “x”;", "quotes"),
        ("s = “hi”;\n", "s = \"hi\";", "s = \"ho\"; t = \"x\";", "quotes"),
        ("s = ‘hi’;\n", "s = 'hi';", "s = 'ho'; t = 'x';", "quotes"),
        ("a\tb\tc\n", "a b c", "a x b c", "tabs and spaces"),
        ("a b\tc\n", "a b c", "a c", "tabs and spaces"),
        ("1\tAda\n", "1    Ada", "1    Ada\n22   Bob", "tabs and spaces"),
        ("a b\n", "a\tb", "a\tb\tc", "tabs and spaces"),
    ] {
        let Err(Miss { refusal, .. }) = apply(text, old, new) else { panic!("{text:?} {new:?}") };
        assert!(refusal.cause.contains(cause), "{text:?} {refusal}");
    }
}

#[test]
fn a_loose_match_keeps_words_apart() {
    assert_eq!(apply("return\n", "return ", "return x").unwrap().text, "return x\n");
    assert_eq!(apply("1\tAda\n", "1    Ada", "1    Ada King").unwrap().text, "1\tAda King\n");
}
