//! Scores how much a remark sounds like a placeholder.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::phrases::PHRASES;
use super::remark::{Form, Remark};

/// Longer remarks explain something, and hit these phrases by chance.
pub const MOST_WORDS: usize = 12;

static MATCHER: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let phrases = PHRASES.iter().enumerate().flat_map(|(group, list)| list.split('|').map(move |text| (text, group)));
    let (phrases, groups): (Vec<_>, Vec<_>) = phrases.unzip();
    (AhoCorasick::new(phrases).expect("a few hundred phrases fit an automaton"), groups)
});

pub struct Wording {
    /// 0 for an ordinary remark, 1 for a hint, 2 for a likely placeholder, and more for a certain one.
    pub score: usize,
    pub word_count: usize,
    pub is_a_notice: bool,
}

impl Wording {
    /// The remark is one of `run_length` comment lines in a row.
    pub fn of(remark: &Remark, run_length: usize) -> Self {
        let (plain, word_count) = plain(remark.words);
        let (matcher, groups) = &*MATCHER;
        let mut has = [false; PHRASES.len()];
        matcher.find_overlapping_iter(&plain).for_each(|found| has[groups[found.pattern()]] = true);
        let [stays, part, thing, is_a_notice] = has;

        let is_terse = stays && word_count <= 4;
        let ends_with_dots = has_dots(&remark.words[remark.words.trim_end_matches(is_no_letter).len()..]);
        let dots = if opens_with_dots(remark.words) { 2 } else { usize::from(ends_with_dots) };
        let is_set_apart = match remark.form {
            Form::Aside => stays || part || dots > 0,
            Form::Comment | Form::Inline => word_count == 0 && dots > 0 && !remark.is_documentation(),
            Form::Sentence | Form::Body => false,
        };
        let signs = [stays, part, thing && (stays || part), is_terse, is_set_apart];
        let doubts = [
            word_count > MOST_WORDS,
            is_a_notice && !stays && dots == 0,
            run_length > 1 && !is_terse,
            matches!(remark.form, Form::Sentence | Form::Inline),
        ];
        let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count();
        Self { score: (dots + count(&signs)).saturating_sub(count(&doubts)), word_count, is_a_notice }
    }
}

/// The words in lower case with a space around each, and how many they are.
fn plain(text: &str) -> (String, usize) {
    let mut plain = String::with_capacity(text.len() + 2);
    plain.push(' ');
    let words = text.split(|c: char| c != '_' && is_no_letter(c) && (c.is_ascii() || "…«»（）【】，。".contains(c)));
    let count = words.filter(|word| !word.is_empty()).map(|word| plain.extend([word, " "])).count();
    (plain.to_lowercase(), count)
}

pub fn opens_with_dots(text: &str) -> bool {
    has_dots(&text[..text.len() - text.trim_start_matches(is_no_letter).len()])
}

fn has_dots(text: &str) -> bool {
    text.contains("...") || text.contains(['…', '⋯', '⋮']) || text.contains(". . .") || text.contains("。。。")
}

fn is_no_letter(character: char) -> bool {
    !character.is_alphanumeric()
}
