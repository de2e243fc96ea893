//! From `write_to_file` sent to `applyEdit` received, for an ordinary change.

use crate::corpus::{Corpus, changed, shuffled, with_one_change_in};
use crate::editor::{Editor, Proposal, decision};
use crate::samples::{Samples, alternate};
use crate::sandbox::Sandbox;
use crate::table::{Goal, Row, Unit};
use crate::{Result, peer};

pub fn ordinary(sandbox: &Sandbox, corpus: &Corpus, lines: usize) -> Result<Proposal> {
    let old = corpus.lines(lines)?;
    Proposal::new(sandbox, &format!("src/lines_{lines}.rs"), old, &changed(old))
}

pub fn beside_the_peer(corpus: &Corpus) -> Result<Vec<Row>> {
    let sandbox = Sandbox::new()?;
    let (mut editor, mut peer) = (Editor::start(&sandbox)?, peer::start(&sandbox)?);
    let mut rows = Vec::new();
    for (lines, shown, rounds, goal) in
        [(10_000, "10,000", 60, Goal::Better(4.0, 8.0)), (100_000, "100,000", 11, Goal::Better(10.0, 25.0))]
    {
        let proposal = ordinary(&sandbox, corpus, lines)?;
        let samples = alternate(rounds, |side, _| match side {
            0 => editor.time_diff(&proposal),
            _ => peer::time_diff(&mut peer, &sandbox, &proposal),
        })?;
        editor.accept(&proposal)?;
        rows.push(Row::time(format!("Diff of {shown} lines"), "The peer's `edit_file` dry run", samples, goal));
    }
    Ok(rows)
}

pub fn million_lines(corpus: &Corpus) -> Result<Vec<Row>> {
    let sandbox = Sandbox::new()?;
    let proposals = [ordinary(&sandbox, corpus, 1_000_000)?, ordinary(&sandbox, corpus, 100_000)?];
    // A server each, so that the small diff gains nothing from memory that the large one left.
    let mut editors = [Editor::start(&sandbox)?, Editor::start(&sandbox)?];
    let times = alternate(9, |side, _| editors[side].time_diff(&proposals[side]))?;
    drop(editors);

    let mut editor = Editor::start(&sandbox)?;
    editor.accept(&proposals[0])?;
    let sizes = [editor.process.peak_bytes()?, proposals[0].old.len() as f64].map(Samples::one);
    Ok(vec![
        Row::time("Diff of 1,000,000 lines", "Our 100,000", times, Goal::Within(15.0, 11.0)),
        Row::memory("Peak memory to review and write 1,000,000 lines", "The file", sizes, Goal::Within(10.0, 5.0)),
    ])
}

/// How many lines a review shows as changed, beside `git diff`.
pub fn size_beside_git(corpus: &Corpus) -> Result<Vec<Row>> {
    let sandbox = Sandbox::new()?;
    let mut editor = Editor::start(&sandbox)?;
    let (both, old) = (corpus.lines(20_000)?, corpus.lines(10_000)?);
    let blocks: Vec<_> = old.split_inclusive("\n\n").collect();
    let changes = [
        ("a tenth of them changed", with_one_change_in(10, old, 0)),
        ("half of them changed", with_one_change_in(2, old, 0)),
        ("their blocks swapped in pairs", blocks.chunks(2).flat_map(|pair| pair.iter().rev().copied()).collect()),
        ("shuffled", shuffled(old)),
        ("rewritten", both[old.len()..].to_owned()),
    ];
    let mut rows = Vec::new();
    for (change, new) in changes {
        let proposal = Proposal::new(&sandbox, "src/old.rs", old, &new)?;
        let (review, _) = editor.process.exchange(&proposal.request)?;
        proposal.ensure_shown_by(&review)?;
        editor.outcome_after(&decision(&review, "rejected"))?;
        let ours = ["added", "removed"].iter().filter_map(|count| review["params"]["review"][count].as_f64()).sum();

        sandbox.put("src/new.rs", &new)?;
        let counts =
            sandbox.command("git").args(["diff", "--no-index", "--numstat", "src/old.rs", "src/new.rs"]).output()?;
        let gits = str::from_utf8(&counts.stdout)?
            .split('\t')
            .take(2)
            .map(str::parse::<f64>)
            .sum::<std::result::Result<_, _>>()?;
        rows.push(Row {
            measure: format!("Lines in the diff of 10,000 lines, {change}"),
            beside: "`git diff`",
            unit: Unit::Count,
            samples: [ours, gits].map(Samples::one),
            goal: Goal::Within(1.1, 1.0),
        });
    }
    Ok(rows)
}
