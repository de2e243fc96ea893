//! From `write_to_file` sent to `applyEdit` received, for an ordinary change.

use crate::corpus::{Corpus, changed};
use crate::editor::{Editor, Proposal};
use crate::samples::{Samples, alternate};
use crate::sandbox::Sandbox;
use crate::table::{Goal, Row};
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
        [(10_000, "10,000", 60, Goal::Better(2.0, 4.0)), (100_000, "100,000", 11, Goal::Better(6.0, 15.0))]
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
