//! Finds placeholders that stand where a stretch of the old file was.
//!
//! The shape of the change comes first: much has gone, and only a remark has come. Wording lowers the bar.

mod candidate;
mod file;
mod gaps;
mod likeness;
mod phrases;
mod python;
mod remark;
mod shape;
mod wording;

use std::collections::BTreeMap;

use candidate::{Candidate, MAX_LINES_READ_CLOSELY};
use file::File;
use gaps::{Gap, count_changed};
use python::Python;
use remark::{Form, Remark};
use shape::{Pairing, Shape};
use wording::{BRIEF, Wording};

use super::messages::capped;
use crate::content::evidence::change::Change;
use crate::content::evidence::kind::FileType;
use crate::outcome::{Warning, WarningCode};
use crate::text::counted;

/// A count of lost lines, which blank ones usually bring to a dozen.
const MUCH: usize = 7;
/// How many remarks of one gap are weighed against its old lines, so that the time stays linear.
const MAX_WEIGHED: usize = 40;

/// `notices` are the lines that hold a reading tool's notice, which is a placeholder wherever it stands.
pub fn find(change: &Change, notices: &[usize]) -> Vec<Warning> {
    let mut findings = BTreeMap::from_iter(all_placeholders(change).into_iter().map(|(line, gone)| (line, Some(gone))));
    findings.extend(notices.iter().map(|&line| (line, None)));
    capped(findings.into_iter(), |(line, gone)| {
        let message = match gone {
            Some(gone) => format!("This looks like a placeholder, where the write deletes {}.", counted(gone, "line")),
            None => {
                "This looks like a reading tool's notice that it cut the text short, so text may be lost.".to_owned()
            }
        };
        Warning { code: WarningCode::Omission, message, line: Some(line) }
    })
}

/// The line of each placeholder, and how many old lines it stands for.
fn all_placeholders(change: &Change) -> Vec<(usize, usize)> {
    let &Change { kind, old, new, hunks, .. } = change;
    let mut added = hunks.iter().flat_map(|hunk| new[hunk.new.bytes.clone()].lines());
    let deletes = hunks.iter().any(|hunk| !hunk.old.lines.is_empty());
    if !deletes || !added.any(|line| Remark::of(line.trim_ascii(), kind).is_some()) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    let python = Python::new(old, new);
    let mut file = File::new(change);
    gaps::for_each(change, |gap| findings.extend(placeholders(&gap, kind, new, &python, &mut file)));
    findings
}

fn placeholders(gap: &Gap, kind: FileType, new: &str, python: &Python, file: &mut File) -> Vec<(usize, usize)> {
    // Most gaps with a remark only add or reword a comment, and reading the words is the costly part.
    if gap.largest_loss < MUCH && gap.old.len() <= 3 && !gap.old.iter().any(|line| line.is_code(kind)) {
        return Vec::new();
    }
    let lost = count_changed(gap.old);
    let has_a_chance = |candidate: &Candidate| match candidate.wording.score {
        3.. => true,
        2 => gap.old.len() >= 2 || gap.lost_nearby >= MUCH,
        _ => lost >= 3 && gap.old.len() >= 6 && gap.new.len() <= MAX_LINES_READ_CLOSELY,
    };
    let mut pairing = None;
    let weigh = |candidate: Candidate| {
        let pairing = pairing.get_or_insert_with(|| Pairing::of(gap, kind));
        let shape = pairing.shape(&candidate.run);
        let gone = lines_gone(&candidate, &shape, gap, lost, kind)?;
        let offset = offset_in(new, candidate.remark.words);
        let is_ordinary = was_there(&candidate, &shape, gap, pairing)
            || is_about_the_code(&candidate, &shape, gap, new, kind)
            || candidate.wording.explains && !shape.is_torn
            || python.owns_the_dots(&candidate.remark, offset)
            || comments_on_a_rewrite(&candidate, &shape, gap, file)
            || may_be_quoted(&candidate, &shape) && file.quotes(offset);
        (!is_ordinary).then_some((gap.first_new_line + candidate.index + 1, gone))
    };
    candidate::all(gap, kind).filter(has_a_chance).take(MAX_WEIGHED).filter_map(weigh).collect()
}

/// How many lines the remark stands for, if it stands for any. The gap as a whole has `lost` lines.
fn lines_gone(candidate: &Candidate, shape: &Shape, gap: &Gap, lost: usize, kind: FileType) -> Option<usize> {
    let Wording { score, word_count, is_outright, .. } = candidate.wording;
    let may_be_a_stub = word_count == 0 && shape.is_under_a_colon;
    if fits(candidate, shape, kind) {
        return (!may_be_a_stub || shape.written == 0).then_some(shape.stretch);
    }
    // Repetitive lines pair up in many ways, so plain words count even if the loss seems to be beside them.
    match score {
        _ if may_be_a_stub => None,
        2 if word_count > BRIEF || shape.heads_new_code || candidate.remark.form == Form::Inline => None,
        3.. if lost >= MUCH => Some(lost),
        2.. if shape.is_torn && gap.lost_nearby > 0 => Some(gap.lost_nearby),
        // Bare dots have many honest uses, so they count only where the loss is.
        _ if word_count == 0 => None,
        3.. if gap.lost_nearby >= MUCH && (is_outright || gap.lost_nearby > gap.written_nearby) => {
            Some(gap.lost_nearby)
        }
        4.. if gap.largest_loss >= MUCH => Some(gap.largest_loss),
        5.. if gap.lost_nearby > 0 => Some(gap.lost_nearby),
        _ => None,
    }
}

/// Whether enough has gone, and little enough has come, for a remark with this wording to be a placeholder.
fn fits(candidate: &Candidate, shape: &Shape, kind: FileType) -> bool {
    let Candidate { remark, wording, .. } = candidate;
    let Shape { displaced, lost_code, written, heads_new_code, .. } = *shape;
    let is_inline = remark.form == Form::Inline;
    match wording.score {
        // Real code that replaces a stretch closes what it opens.
        _ if shape.is_torn && displaced >= MUCH && written < MUCH && is_bare_note(candidate, kind) => true,
        // A comment on new code is the commonest remark of all, so it needs the plainest words.
        0 | 1 if heads_new_code => false,
        2 if heads_new_code && (wording.word_count > wording::MAX_WORDS || is_inline && kind != FileType::Config) => {
            false
        }
        2 | 3 if heads_new_code => {
            (lost_code >= 4 || shape.lost >= MUCH || wording.is_outright)
                && displaced >= MUCH
                && displaced * 4 > written
        }
        3.. => displaced >= 4 || lost_code >= 2 || lost_code >= 1 && written == 0,
        2 => displaced >= MUCH && displaced * 4 > written || lost_code >= 2 && lost_code > written * 2,
        _ => !is_inline && fits_by_shape(candidate, shape, kind),
    }
}

/// The same for a remark whose words give a hint at most.
fn fits_by_shape(candidate: &Candidate, shape: &Shape, kind: FileType) -> bool {
    let Candidate { remark, wording, run, .. } = candidate;
    let Shape { stretch, lost, lost_code, written, is_busy, .. } = *shape;
    let is_prose = remark.is_documentation() || remark.form == Form::Sentence;
    let is_long_stretch = stretch >= 10 && (lost_code >= 4 || lost >= MUCH);
    match wording.score {
        _ if wording.is_a_notice || wording.word_count == 0 || run.len() > 2 => false,
        _ if shape.ends_the_change
            && is_long_stretch
            && written <= lost
            && !is_prose
            && is_bare_note(candidate, kind) =>
        {
            true
        }
        1 if remark.form == Form::Sentence && written > 0 => false,
        1 => lost >= 5 + written && (lost_code >= 3 || lost > MUCH),
        _ if !is_long_stretch || !remark.stands_alone(kind) || wording.word_count > wording::MAX_WORDS => false,
        _ if is_prose => !is_busy && run.len() == 1 && written == 0 && lost_code > MUCH,
        _ if is_busy => lost_code > MUCH + written * 4,
        _ => lost_code >= 4 + written * 3 || lost >= MUCH + written * 4,
    }
}

/// A few words on their own, which give no other reason for being there.
fn is_bare_note(Candidate { remark, wording, run, .. }: &Candidate, kind: FileType) -> bool {
    remark.stands_alone(kind) && (1..=BRIEF).contains(&wording.word_count) && run.len() <= 2 && !wording.is_a_notice
}

/// Whether the remark only rewords an old one, or restyles a stub. Adding "unchanged" to a heading is more than that.
fn was_there(candidate: &Candidate, shape: &Shape, gap: &Gap, pairing: &Pairing) -> bool {
    if candidate.wording.word_count == 0 {
        let is_a_stub = candidate.remark.form == Form::Body || shape.is_under_a_colon;
        return (is_a_stub || shape.displaced < MUCH) && gap.old.iter().any(|line| line.text.ends_with("..."));
    }
    let is_a_docstring = |text: &str| text.starts_with("\"\"\"");
    let rewrites_a_docstring =
        is_a_docstring(candidate.remark.words) && gap.old.first().is_some_and(|line| is_a_docstring(line.text));
    rewrites_a_docstring && candidate.wording.score == 0
        || pairing.sources(&candidate.remark).any(|old| Wording::of(&old, 1).score + 1 >= candidate.wording.score)
}

/// Whether the remark is a fresh comment on code that was rewritten. Such a comment uses words that the file still
/// has. The more it sounds like a placeholder, the more of them it needs.
fn comments_on_a_rewrite(candidate: &Candidate, shape: &Shape, gap: &Gap, file: &File) -> bool {
    let Candidate { remark, wording, run, .. } = candidate;
    if wording.score < 2 {
        let is_prose = remark.is_documentation() || remark.form == Form::Sentence;
        let is_rewritten = gap.written_nearby > run.len() || is_prose;
        let is_replaced = shape.written > 0 || gap.written_nearby >= gap.lost_nearby || is_prose;
        // Words can't be counted in scripts that have no spaces.
        let is_a_heading = wording.word_count <= 2 && remark.words.is_ascii() && is_replaced;
        return is_rewritten && (is_a_heading || file.count_shared_words(remark.words) >= 1);
    }
    if wording.has_dots || shape.is_torn {
        return false;
    }
    if shape.lost < MUCH && gap.written_nearby >= MUCH {
        return file.count_shared_words(&wording.subject) >= 2;
    }
    shape.heads_new_code && !wording.is_outright && file.count_shared_words(&wording.subject) >= 3
}

/// Messages and examples are full of dots. In a string they are a placeholder only if much goes and little comes.
fn may_be_quoted(candidate: &Candidate, shape: &Shape) -> bool {
    let Wording { score, word_count, is_outright, .. } = candidate.wording;
    let is_slight = word_count == 0 || candidate.remark.form != Form::Comment && !is_outright && score < 5;
    is_slight && (shape.lost < MUCH || shape.is_busy)
}

fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// Whether a remark whose words leave doubt names something in the code right under it.
fn is_about_the_code(candidate: &Candidate, shape: &Shape, gap: &Gap, new: &str, kind: FileType) -> bool {
    let Wording { score, word_count, is_outright, .. } = candidate.wording;
    let is_all_that_came = gap.new.iter().filter(|line| line.is_changed).nth(1).is_none();
    let is_doubtful = score < 2 && !is_all_that_came && !shape.is_torn
        || score == 2 && shape.heads_new_code && word_count > 3 && !is_outright;
    // That code may lie beyond the gap.
    let offset = offset_in(new, gap.new[candidate.run.end - 1].text);
    let below = new[offset..].lines().skip(1).take(3).map(str::trim_ascii).take_while(|line| !line.is_empty());
    let mut code = below.filter(|line| !Remark::of(line, kind).is_some_and(|remark| remark.is_whole_line(kind)));
    is_doubtful && code.any(|line| likeness::describes(candidate.remark.words, line))
}

#[cfg(test)]
mod tests {
    use crate::content::warnings;
    use crate::outcome::WarningCode;
    use crate::text::diff;

    /// Whether there is a warning when these lines take the place of a dozen others.
    fn is_flagged(name: &str, lines: &str) -> bool {
        let words = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu".split(' ');
        let body: String = words.map(|word| format!("    {word} = load_{word}()\n")).collect();
        let [old, new] = [body.as_str(), lines].map(|body| format!("def main():\n{body}    return finish()\n"));
        warnings(name, &old, &new, &diff(&old, &new)).iter().any(|warning| warning.code == WarningCode::Omission)
    }

    #[test]
    fn a_remark_on_the_program_is_no_placeholder() {
        assert!(!is_flagged("a.py", "    # kept as it is for old callers\n    state = restore()\n"));
        assert!(is_flagged("a.py", "    # kept as it is for brevity\n    state = restore()\n"));
        assert!(!is_flagged("a.py", "    # finish() sees to that.\n"));
        assert!(!is_flagged("a.py", "    # Always valid at this stage.\n"));
        assert!(is_flagged("a.py", "    # Loading of the letters.\n"));
    }

    #[test]
    fn dots_in_a_line_of_usage_or_an_example_leave_nothing_out() {
        assert!(!is_flagged("a.md", "tool add [<file>...]\n"));
        assert!(is_flagged("a.py", "    letters = [...]\n"));
        assert!(!is_flagged("a.py", "    >>> main()\n    Traceback (most recent call last):\n    ...\n"));
        assert!(is_flagged("a.py", "    ...\n"));
    }
}
