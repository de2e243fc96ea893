//! Which parts of `new_string` are parts of `old_string` that the edit leaves alone.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use super::tokens::{Token, TokenKind};

/// A longer run of changed lines is compared line by line, which keeps the time linear.
const MAX_LINES_COMPARED_AS_ONE: usize = 200;

/// For each token of `new`, the index of the one in `old` that it is, if any.
pub fn origins(old: &[Token], new: &[Token]) -> Vec<Option<usize>> {
    let mut origins = vec![None; new.len()];
    let (old_starts, new_starts) = (line_starts(old), line_starts(new));
    let mut compare = |old_lines: Range<usize>, new_lines: Range<usize>| {
        let (old_start, new_start) = (old_starts[old_lines.start], new_starts[new_lines.start]);
        let (old_end, new_end) = (old_starts[old_lines.end], new_starts[new_lines.end]);
        for run in unchanged_runs(&old[old_start..old_end], &new[new_start..new_end]) {
            for (old_index, new_index) in run.old_range().zip(run.new_range()) {
                origins[new_start + new_index] = Some(old_start + old_index);
            }
        }
    };
    // Whole lines first, so that a new line takes nothing from a kept one that is like it.
    for op in capture_diff_slices(Algorithm::Myers, &bodies(old, &old_starts), &bodies(new, &new_starts)) {
        let (old_lines, new_lines) = (op.old_range(), op.new_range());
        if op.tag() == DiffTag::Equal || old_lines.len().min(new_lines.len()) > MAX_LINES_COMPARED_AS_ONE {
            for (old_line, new_line) in old_lines.zip(new_lines) {
                compare(old_line..old_line + 1, new_line..new_line + 1);
            }
        } else {
            compare(old_lines, new_lines);
        }
    }
    origins
}

/// The index of each line's first token, and then the number of tokens.
fn line_starts(tokens: &[Token]) -> Vec<usize> {
    let mut starts = vec![0];
    for (index, token) in tokens.iter().enumerate() {
        if token.kind == TokenKind::LineEnd || index + 1 == tokens.len() {
            starts.push(index + 1);
        }
    }
    starts
}

/// Each line without its indent and its end.
fn bodies<'a>(tokens: &'a [Token<'a>], starts: &[usize]) -> Vec<&'a [Token<'a>]> {
    let mut bodies = Vec::new();
    for &[start, end] in starts.array_windows() {
        let start = start + usize::from(tokens[start].kind == TokenKind::Indent);
        let end = end - usize::from(tokens[end - 1].kind == TokenKind::LineEnd);
        bodies.push(&tokens[start..end]);
    }
    bodies
}

/// A lone quote or space that a rewritten passage has by chance does not count, or new code could get a curly quote
/// from the text that it replaces.
fn unchanged_runs(old: &[Token], new: &[Token]) -> Vec<DiffOp> {
    let ops = capture_diff_slices(Algorithm::Myers, old, new);
    let is_one_for_one = |op: &DiffOp| op.old_range().len() == 1 && op.new_range().len() == 1;
    let mut runs = Vec::new();
    for (index, op) in ops.iter().enumerate().filter(|(_, op)| op.tag() == DiffTag::Equal) {
        let has_word = old[op.old_range()].iter().any(|token| token.kind == TokenKind::Word);
        let is_at_edge = index == 0 || index == ops.len() - 1;
        if has_word || is_at_edge || (is_one_for_one(&ops[index - 1]) && is_one_for_one(&ops[index + 1])) {
            runs.push(*op);
        }
    }
    runs
}
