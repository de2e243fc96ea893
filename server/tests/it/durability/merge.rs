//! Properties of the three-way merge, on seeded random texts.

use fastrand::Rng;
use writegate::text::merge_preferring_theirs;

fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    writegate::text::merge(base, ours, theirs).text()
}

/// What one side does at one line of the base: it may insert before it, and keep, replace or remove it.
#[derive(Clone, Default)]
struct Edit {
    inserted: String,
    replacement: Option<String>,
}

fn edited(base: &[String], sides: &[&[Edit]]) -> String {
    let at = |(index, line): (usize, &String)| {
        let inserted: String = sides.iter().map(|side| side[index].inserted.as_str()).collect();
        inserted + sides.iter().find_map(|side| side[index].replacement.as_ref()).unwrap_or(line)
    };
    base.iter().enumerate().map(at).collect()
}

fn edits(random: &mut Rng, name: &str, count: usize) -> Vec<Edit> {
    let edit = |index| match random.usize(..12) {
        0 => Edit { inserted: format!("{name} inserts {index}\n"), replacement: None },
        1 => Edit { replacement: Some(format!("{name} replaces {index}\n")), ..Edit::default() },
        2 => Edit { replacement: Some(String::new()), ..Edit::default() },
        _ => Edit::default(),
    };
    (0..count).map(edit).collect()
}

#[test]
fn separate_changes_both_survive_and_rival_ones_overlap() {
    let mut random = Rng::with_seed(1);
    let (mut separate, mut rival) = (0, 0);
    for _ in 0..3000 {
        let lines: Vec<_> = (0..random.usize(1..12)).map(|line| format!("base {line}\n")).collect();
        let [a, b] = ["ours", "theirs"].map(|name| edits(&mut random, name, lines.len()));
        let (base, ours, theirs) = (lines.concat(), edited(&lines, &[&a]), edited(&lines, &[&b]));
        let merged = merge(&base, &ours, &theirs);
        let case = format!("{base:?} {ours:?} {theirs:?} gave {merged:?}");

        let touches = |edit: &Edit| !edit.inserted.is_empty() || edit.replacement.is_some();
        let pairs = || a.iter().zip(&b);
        if pairs().all(|(a, b)| !touches(a) || !touches(b)) {
            separate += 1;
            assert_eq!(merged, Some(edited(&lines, &[&a, &b])), "{case}");
        } else if pairs().any(|(a, b)| a.replacement.as_ref().zip(b.replacement.as_ref()).is_some_and(|(a, b)| a != b))
        {
            rival += 1;
            assert_eq!(merged, None, "{case}");
        }
        if let Some(merged) = merged {
            for line in [&base, &ours, &theirs].into_iter().flat_map(|text| text.lines()) {
                let has = |text: &str| text.lines().filter(|other| *other == line).count();
                let expected = if has(&base) == 1 { has(&ours).min(has(&theirs)) } else { 1 };
                assert_eq!(has(&merged), expected, "{line} in {case}");
            }
        }
    }
    assert!(separate > 500 && rival > 200, "{separate} {rival}");
}

#[test]
fn repeated_lines_and_missing_line_ends_give_whole_lines_whichever_side_is_ours() {
    let mut random = Rng::with_seed(2);
    for _ in 0..6000 {
        let [base, ours, theirs] = [(); 3].map(|()| {
            let text: String = (0..random.usize(..6)).map(|_| ["a\n", "b\n", "c\n", "\n"][random.usize(..4)]).collect();
            text + ["", "", "a", "d"][random.usize(..4)]
        });
        let case = format!("{base:?} {ours:?} {theirs:?}");
        assert_eq!(merge(&base, &base, &theirs).as_ref(), Some(&theirs), "{case}");
        assert_eq!(merge(&base, &ours, &ours).as_ref(), Some(&ours), "{case}");
        assert_eq!(merge(&base, &ours, &theirs), merge(&base, &theirs, &ours), "{case}");
        let (merged, _) = merge_preferring_theirs(&base, &ours, &theirs);
        assert!(merged.lines().all(|line| line.len() <= 1), "lines ran together: {case} gave {merged:?}");
    }
}

#[test]
fn a_line_that_both_sides_add_is_not_doubled() {
    let base = "use a;\nfn f() {}\nend\n";
    assert_eq!(merge(base, "use a;\nuse b;\nfn f() {}\nend\n", "use a;\nuse b;\nfn g() {}\nend\n"), None);
    assert_eq!(merge(base, "use a;\nuse b;\nfn f() {}\nend\n", "use c;\nuse b;\nfn f() {}\nend\n"), None);
}
