//! Scores how much a remark sounds like a placeholder.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::remark::{Form, Remark};

/// Phrases between bars, in lower case. A space at either end stands for the edge of a word.
///
/// The first group says that something stays or is left out, the second which part, the third of what.
const PHRASES: [&str; 3] = [
    " unchanged | unmodified | untouched | as before | the same | same as | as is | no change| not changed | omitted \
     | elided | truncated | snip | snipped | brevity | not shown | goes here | go here | continues | intact | keep \
     | kept | stays | stay | remains | remain | and so on | etc | skipped | abbreviated \
     | unverändert| wie zuvor | wie bisher | wie vorher | wie gehabt | bleib| ausgelassen| gekürzt\
     | inchangé| identique| comme avant | omis| sin cambios | igual| se mantiene| permanece| omitid| inalterad\
     | sem alteraç| invariat| come prima | omess| ongewijzigd| hetzelfde | bez zmian | beze změn| pominięt\
     | oförändra| uændret| uendret| ennallaan | változatlan| neschimbat| değişme| aynı | không đổi | giữ nguyên \
     | tidak berubah | tetap | без изменений | без змін | не измен| как прежде | как раньше | опущен| пропущен\
     |不变|不變|省略|保持|同上|未修改|未更改|変更なし|変更あり|そのまま|同じ|同様|中略|생략|동일|그대로|변경 없\
     |بدون تغيير|دون تغيير|كما ه|بدون تغییر|ללא שינוי|अपरिवर्तित|ไม่เปลี่ยน|αμετάβλητ",
    " rest | remaining | remainder | existing | previous | original | other | more | everything else \
     | restlich| übrig| bestehend| vorhanden| bisherig| weitere| reste | restant| existant| autres | resto \
     | existente| demás | anterior| esistent| rimanent| overige | bestaande | reszta | pozostał| zbytek | resten \
     | geri kalan| mevcut | còn lại | sisa| остальн| существующ| прежн| решта | інш\
     |其余|其餘|其他|其它|剩余|现有|原有|残り|既存|その他|以下|나머지|기존|이하|باقي|بقية|بقیه|שאר|बाकी|शेष|ที่เหลือ|υπόλοιπ",
    " code | file | implementation| methods | functions | content| logic | lines | imports | class | tests | body \
     | sections | styles | routes | cases | fields | properties | definitions | entries | handlers | config\
     | document | datei | funktionen | methoden | fichier | fonctions | méthodes | código | archivo | arquivo \
     | funciones | funções | métodos | codice | kod| код| файл| функци| метод\
     |代码|代碼|程式|方法|函数|内容|コード|処理|実装|코드|الكود|הקוד|कोड| mã ",
];

/// Longer remarks explain something, and hit these phrases by chance.
const MOST_WORDS: usize = 12;

static MATCHER: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let phrases = PHRASES.iter().enumerate().flat_map(|(group, list)| list.split('|').map(move |text| (text, group)));
    let (phrases, groups): (Vec<_>, Vec<_>) = phrases.unzip();
    (AhoCorasick::new(phrases).expect("a few hundred phrases fit an automaton"), groups)
});

/// 0 for an ordinary remark, 1 for a hint, 2 for a likely placeholder, and more for a certain one.
pub fn score(remark: &Remark) -> usize {
    let mut plain = String::with_capacity(remark.words.len() + 2);
    plain.push(' ');
    let mut word_count = 0;
    for word in remark.words.split(|c: char| c.is_ascii_punctuation() && c != '_' || c == ' ' || c == '…') {
        if !word.is_empty() {
            plain.extend(word.chars().flat_map(char::to_lowercase).chain([' ']));
            word_count += 1;
        }
    }
    let (matcher, groups) = &*MATCHER;
    let mut has = [false; 3];
    matcher.find_overlapping_iter(&plain).for_each(|found| has[groups[found.pattern()]] = true);
    let [stays, part, thing] = has;
    let phrases = usize::from(stays) + usize::from(part) + usize::from(thing && (stays || part));
    let phrases = if word_count > MOST_WORDS { phrases.saturating_sub(1) } else { phrases };

    let is_dots = |text: &str| text.contains("...") || text.contains(['…', '⋯', '⋮']) || text.contains(". . .");
    let first_word = remark.words.find(char::is_alphanumeric).unwrap_or(remark.words.len());
    let after_last_word = remark.words.trim_end_matches(|c: char| !c.is_alphanumeric()).len();
    let dots =
        if is_dots(&remark.words[..first_word]) { 2 } else { usize::from(is_dots(&remark.words[after_last_word..])) };
    let is_terse = stays && word_count <= 3;
    let score = phrases + dots + usize::from(is_terse);
    if matches!(remark.form, Form::Sentence | Form::Inline) { score.saturating_sub(1) } else { score }
}
