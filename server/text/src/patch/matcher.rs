//! Finds runs of lines in a file, at several levels of strictness, in time that is linear in the input.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

use foldhash::HashMap;

use super::lines::Line;

/// Searches share a budget of comparisons, which only a huge patch for a file of near-identical lines uses up.
const BASE_BUDGET: usize = 20_000_000;
const BUDGET_PER_LINE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    Exact,
    IgnoreTrailingSpace,
    IgnoreOuterSpace,
    /// Typographic dashes, quotes and spaces also match their ASCII forms.
    FoldPunctuation,
}

pub struct OverBudget;

pub struct Matcher<'a> {
    pub lines: &'a [Line<'a>],
    /// One for each strictness, built on first use.
    indexes: [OnceCell<Index<'a>>; 4],
    budget: Cell<usize>,
}

/// Equal lines get one number, so that a comparison costs the same however long they are.
#[derive(Default)]
struct Index<'a> {
    ids: HashMap<Cow<'a, str>, usize>,
    id_of_line: Vec<usize>,
    lines_with_id: Vec<Vec<usize>>,
}

impl<'a> Matcher<'a> {
    pub fn new(lines: &'a [Line<'a>]) -> Self {
        Self { lines, indexes: Default::default(), budget: Cell::new(BASE_BUDGET + BUDGET_PER_LINE * lines.len()) }
    }

    pub fn matches_at(&self, wanted: &[&str], start: usize, strictness: Strictness) -> bool {
        let Some(lines) = self.lines.get(start..start.saturating_add(wanted.len())) else { return false };
        if strictness == Strictness::Exact {
            return lines.iter().zip(wanted).all(|(line, wanted)| line.text == *wanted);
        }
        let index = self.index(strictness);
        index.ids_of(wanted, strictness).is_some_and(|ids| index.id_of_line[start..].starts_with(&ids))
    }

    /// The first `limit` places, from line `from` on, where the `wanted` lines start. All count from 0.
    pub fn find(
        &self,
        wanted: &[&str],
        from: usize,
        limit: usize,
        strictness: Strictness,
    ) -> Result<Vec<usize>, OverBudget> {
        let index = self.index(strictness);
        let mut starts = Vec::new();
        let Some(ids) = index.ids_of(wanted, strictness) else { return Ok(starts) };
        // Only the places of the rarest line need a look.
        let Some(offset) = (0..ids.len()).min_by_key(|&offset| index.lines_with_id[ids[offset]].len()) else {
            return Ok(starts);
        };
        let places = &index.lines_with_id[ids[offset]];
        for place in &places[places.partition_point(|&place| place < from + offset)..] {
            let start = place - offset;
            let equal = index.id_of_line[start..].iter().zip(&ids).take_while(|(have, want)| have == want).count();
            self.budget.set(self.budget.get().checked_sub(equal + 1).ok_or(OverBudget)?);
            if equal == ids.len() {
                starts.push(start);
            }
            if starts.len() == limit {
                break;
            }
        }
        Ok(starts)
    }

    /// Every line that equals this one, counting from 0.
    pub fn places_of(&self, line: &str, strictness: Strictness) -> &[usize] {
        let index = self.index(strictness);
        match index.ids.get(&*key(line, strictness)) {
            Some(&id) => &index.lines_with_id[id],
            None => &[],
        }
    }

    /// The line that a hunk's heading names. `None` unless the file has it just once.
    pub fn only_place_of(&self, heading: &str) -> Option<usize> {
        if heading.is_empty() {
            return None;
        }
        match self.places_of(heading, Strictness::IgnoreOuterSpace) {
            [line] => Some(*line),
            _ => None,
        }
    }

    fn index(&self, strictness: Strictness) -> &Index<'a> {
        self.indexes[strictness as usize].get_or_init(|| Index::new(self.lines, strictness))
    }
}

impl<'a> Index<'a> {
    fn new(lines: &[Line<'a>], strictness: Strictness) -> Self {
        let mut index = Self::default();
        for (number, line) in lines.iter().enumerate() {
            let next_id = index.lines_with_id.len();
            let id = *index.ids.entry(key(line.text, strictness)).or_insert(next_id);
            if id == next_id {
                index.lines_with_id.push(Vec::new());
            }
            index.lines_with_id[id].push(number);
            index.id_of_line.push(id);
        }
        index
    }

    /// `None` if the file lacks one of the lines.
    fn ids_of(&self, lines: &[&str], strictness: Strictness) -> Option<Vec<usize>> {
        lines.iter().map(|line| self.ids.get(&*key(line, strictness)).copied()).collect()
    }
}

fn key(line: &str, strictness: Strictness) -> Cow<'_, str> {
    match strictness {
        Strictness::Exact => line.into(),
        Strictness::IgnoreTrailingSpace => line.trim_end().into(),
        Strictness::FoldPunctuation if !line.is_ascii() => line.trim().chars().map(ascii_form).collect(),
        Strictness::IgnoreOuterSpace | Strictness::FoldPunctuation => line.trim().into(),
    }
}

/// These are the characters that Codex folds.
fn ascii_form(character: char) -> char {
    match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
        _ => character,
    }
}
