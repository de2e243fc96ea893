//! Scores how much a remark sounds like a placeholder: it speaks of the file's text, not of what the program does.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use aho_corasick::AhoCorasickKind::NoncontiguousNFA;

use super::phrases::{PHRASES, Sign};
use super::remark::{Form, Remark};

/// Longer remarks explain something, and hit these phrases by chance.
pub const MAX_WORDS: usize = 12;
/// A remark of more words may well be an explanation.
pub const BRIEF: usize = 8;
/// In a remark of no more words, one phrase is most of what it says.
const TERSE: usize = 4;

/// What may stand before the word that a remark opens with.
const ARTICLES: [&str; 5] = [" all ", " of ", " the ", " your ", " my "];

static MATCHER: LazyLock<(AhoCorasick, Vec<Sign>)> = LazyLock::new(|| {
    let phrases = PHRASES.iter().flat_map(|&(sign, list)| list.split('|').map(move |phrase| (phrase, sign)));
    let (phrases, signs): (Vec<_>, Vec<_>) = phrases.unzip();
    // The kind that is quickest to build, since a hook's process may use it only once.
    let matcher = AhoCorasick::builder().kind(Some(NoncontiguousNFA)).prefilter(false).build(phrases);
    (matcher.expect("a thousand phrases fit an automaton"), signs)
});

pub struct Wording {
    /// 0 for an ordinary remark, 1 for a hint, 2 for a likely placeholder, and more for a certain one.
    pub score: usize,
    pub word_count: usize,
    /// What is left, in lower case, once the known phrases are taken out.
    pub subject: String,
    pub has_dots: bool,
    /// It says in so many words that text stays or is left out.
    pub is_outright: bool,
    pub is_a_notice: bool,
    /// It tells what the program does, and has no word of a placeholder.
    pub explains: bool,
}

/// Which kinds of phrase a remark has anywhere, and which it opens with.
#[derive(Default)]
struct Signs {
    anywhere: [bool; PHRASES.len()],
    opening: [bool; PHRASES.len()],
    /// The words that are left once the phrases are taken out.
    other_words: String,
}

impl Wording {
    /// The remark is one of `run_length` comment lines in a row.
    pub fn of(remark: &Remark, run_length: usize) -> Self {
        let (plain, word_count) = plain(remark.words);
        let signs = Signs::of(&plain);
        let is_outright = signs.has(Sign::Outright);
        let stays = is_outright || signs.has(Sign::Stays);
        let defers = signs.has(Sign::Defers);
        let is_about_text = stays || defers || signs.has(Sign::Part);
        let is_terse = (stays || defers) && word_count <= TERSE;
        let is_a_step =
            signs.opens_with(Sign::Step) && !signs.opens_with(Sign::Stays) && !signs.opens_with(Sign::Defers);
        let dots = dots_score(remark, word_count, is_about_text || signs.has(Sign::Thing), is_a_step);

        let is_about_the_reply = signs.has(Sign::Excuse) || signs.has(Sign::Thing) || defers || dots > 0;
        let has_a_purpose = signs.has(Sign::Purpose) && !is_about_the_reply;
        let reasons = [
            is_outright,
            stays,
            defers,
            is_terse,
            signs.has(Sign::Part),
            signs.opens_with(Sign::Part) && word_count <= BRIEF || signs.opens_with(Sign::Defers) && !is_terse,
            is_about_text && signs.has(Sign::Thing),
            is_about_text && signs.has(Sign::Reader),
            (is_about_text || dots > 0) && (remark.form == Form::Aside || is_in_brackets(remark.words)),
        ];
        let doubts = [
            word_count > MAX_WORDS,
            is_a_step,
            signs.has(Sign::Behaviour) || has_a_purpose,
            signs.has(Sign::Notice) && !stays && dots == 0,
            run_length > 1 && !(is_terse && is_outright),
            remark.is_documentation() && !is_terse,
            matches!(remark.form, Form::Sentence | Form::Inline),
            // It goes on from the line above.
            remark.form == Form::Sentence && remark.words.starts_with(|c: char| c.is_ascii_lowercase()),
        ];
        let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count();
        let score = (dots + count(&reasons)).saturating_sub(count(&doubts));
        let is_about_the_program =
            is_a_step || signs.has(Sign::Behaviour) || has_code_in(remark.words) || cites_a_source(remark.words);
        let explains = is_about_the_program && !is_about_text && dots == 0;
        Self {
            score,
            word_count,
            has_dots: dots > 0,
            is_outright,
            is_a_notice: signs.has(Sign::Notice),
            explains,
            subject: signs.other_words,
        }
    }
}

impl Signs {
    fn of(plain: &str) -> Self {
        let mut opening = plain;
        for article in ARTICLES {
            if opening.starts_with(article) {
                opening = &opening[article.len() - 1..];
            }
        }
        let opening_at = plain.len() - opening.len();
        let (matcher, kinds) = &*MATCHER;
        let mut signs = Self::default();
        let mut other_words = plain.as_bytes().to_vec();
        for found in matcher.find_overlapping_iter(plain) {
            let index = kinds[found.pattern()] as usize;
            signs.anywhere[index] = true;
            signs.opening[index] |= found.start() == 0 || (opening_at..=opening_at + 1).contains(&found.start());
            other_words[found.range()].fill(b' ');
        }
        signs.other_words = String::from_utf8_lossy(&other_words).into_owned();
        signs
    }

    fn has(&self, sign: Sign) -> bool {
        self.anywhere[sign as usize]
    }

    fn opens_with(&self, sign: Sign) -> bool {
        self.opening[sign as usize]
    }
}

/// People open a comment with dots too, to go on from the one before. They do not close it with them.
fn dots_score(remark: &Remark, word_count: usize, is_about_text: bool, is_a_step: bool) -> usize {
    let ends_with_dots = has_dots(&remark.words[remark.words.trim_end_matches(is_no_letter).len()..]);
    match (opens_with_dots(remark.words), ends_with_dots) {
        (true, true) => 3,
        (true, false) if is_a_step => 1,
        (true, false) if is_about_text || word_count <= 2 || remark.form == Form::Aside => 2,
        (true, false) | (false, true) => 1,
        (false, false) => 0,
    }
}

/// Whether it has a call, a quoted name or a tag for a tool.
fn has_code_in(text: &str) -> bool {
    text.contains("()") || text.contains('`') || text.contains(" @")
}

/// Whether it points to a standard or a ticket, as `RFC 9110` and `PEP 8` do.
fn cites_a_source(text: &str) -> bool {
    let words = || text.split(is_no_letter).filter(|word| !word.is_empty());
    let is_an_acronym = |word: &str| word.len() >= 2 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_a_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    words().zip(words().skip(1)).any(|(name, number)| is_an_acronym(name) && is_a_number(number))
}

/// Whether a comment's words are all in brackets.
fn is_in_brackets(text: &str) -> bool {
    let start = &text[..text.len() - text.trim_start_matches(is_no_letter).len()];
    let end = &text[text.trim_end_matches(is_no_letter).len()..];
    !start.starts_with("(*") && start.contains(['(', '[', '（']) && end.contains([')', ']', '）'])
}

/// The words in lower case with a space around each, and how many they are.
fn plain(text: &str) -> (String, usize) {
    // A name is one word, but a JSON key that stands in for a comment is several.
    let joins_words = |c: char| c == '_' && !text.starts_with("\"_");
    let ends_a_word = |c: char| !joins_words(c) && is_no_letter(c) && (c.is_ascii() || "…«»（）【】，。’".contains(c));
    let mut plain = String::from(" ");
    let mut count = 0;
    for word in text.split(ends_a_word).filter(|word| !word.is_empty()) {
        plain.extend([word, " "]);
        count += 1;
    }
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
