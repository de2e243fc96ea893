//! What placeholders say, in the languages that models most often answer in.
//!
//! Phrases stand between bars, in lower case and without punctuation. A space at either end is the edge of a word.

pub const PHRASES: [&str; 4] = [STAYS, PART, THING, NOTICE];

/// Something stays as it was, or is left out.
const STAYS: &str = " unchanged | unmodified | untouched | unaltered | unaffected | not affected | as before \
    | as above | as previously | as in the | as it was | as it is | as they were | as is | the same | same as \
    | identical | no change| not change| not modified | nothing change| omitted | omitting | elided | truncated \
    | snip | snipped | brevity | save space | not shown | goes here | go here | continues | continued | intact | preserved \
    | retained | keep | kept | stay | stays | remain | remains | and so on | etc | skipped | abbreviated \
    | collapsed | placeholder | paste | see original | see previous | see above \
    | unverändert| wie zuvor | wie bisher | wie vorher | wie gehabt | wie oben | bleib| ausgelassen| gekürzt| usw \
    | inchangé| identique| comme avant | ne change| sans changement| omis | omise| sin cambio| sin modific| no cambia| igual\
    | como antes | se mantiene| permanec| omitid| inalterad| sem alteraç| mantid| invariat| come prima | omess\
    | ongewijzigd| hetzelfde | bez zmian | beze změn| pominięt| oförändra| som förut | uændret| uendret\
    | ennallaan | változatlan| neschimbat| değişme| aynı | không đổi | không thay đổi | giữ nguyên | tidak berubah \
    | tidak diubah | tetap | без изменений | без змін | не измен| как прежде | как раньше | по старому | остаётся \
    | остается | опущен| пропущен\
    |不变|不變|省略|处略|處略|保持|保留|同上|相同|未修改|未更改|変更なし|変更あり|そのまま|同じ|同様|中略\
    |생략|동일|그대로|변경 없|유지|دون تغيير|كما ه|بدون تغییر|ללא שינוי|अपरिवर्तित|ไม่เปลี่ยน|αμετάβλητ";

/// Which part that is.
const PART: &str = " rest | remaining | remainder | existing | previous | original | other | more | old | earlier \
    | everything | below this | current version \
    | restlich| übrig| bestehend| vorhanden| bisherig| weitere| alte | alten | reste | restant| existant| autres | resto \
    | existente| demás | anterior| esistent| rimanent| overige | bestaande | reszta | pozostał| zbytek | resten \
    | geri kalan| mevcut | còn lại | sisa | sisanya | lain| остальн| существующ| прежн| решта | інш\
    |其余|其餘|其他|其它|剩余|现有|原有|残り|既存|その他|以下|나머지|기존|이하|باقي|بقية|بقیه|שאר|बाकी|शेष|ที่เหลือ|υπόλοιπ";

/// What it is a part of.
const THING: &str = " code | file | implementation| methods | functions | content| logic | lines | imports | class \
    | tests | body | section| styles | routes | cases | fields | properties | definitions | entries | handlers \
    | helpers | config| document | module \
    | datei | funktionen | methoden | fichier | fonctions | méthodes | código | archivo | arquivo | funciones \
    | funções | métodos | codice | kod| код| файл| функци| метод\
    |代码|代碼|程式|方法|函数|内容|コード|処理|実装|코드|الكود|הקוד|कोड| mã ";

/// The remark announces a removal that is meant or a licence, or speaks to a tool.
const NOTICE: &str = " remove | removed | moved | deleted | dropped | deprecated | obsolete | no longer | replaced \
    | copyright | licen| spdx | eslint | noqa | pylint | nolint | prettier | istanbul | ts ignore | ts expect \
    | inheritdoc | param | returns | generated | http";
