//! What placeholders say, in the languages that models most often answer in.
//!
//! Phrases stand between bars, in lower case and without punctuation. A space at either end is the edge of a word.

pub const PHRASES: [&str; 4] = [STAYS, PART, THING, NOTICE];

/// Something stays as it was, or is left out.
const STAYS: &str = " unchanged | unmodified | untouched | unaltered | unaffected | unedited | not affected \
    | as before | as above | as previous| as in the | as it was | as it is | as they were | as they are | as is \
    | as usual | as earlier | as originally | as currently | the same | same as | same old | same logic | same code \
    | like before | ditto | identical | verbatim | no change| not change| not modified | not touched | been touched \
    | no modification| no edits | nothing change| nothing new | nothing to edit | omitted | omitting | elided \
    | truncated | abridged | abbreviated | shortened | trimmed | collapsed | folded | hidden for | left out \
    | left alone | left as | leave | skipped | skipping | snip | snipped | brevity | for length | for clarity \
    | for readability | save space | not shown | not repeat| not reproduc| not included | goes here | go here \
    | would go | would be here | continues | continued | intact | preserved | retained | carried over | keep | kept \
    | stay | stays | remain | remains | and so on | and so forth | etc | placeholder | paste | see original \
    | see previous | see above | refer to the original | already have \
    | unverändert| wie zuvor | wie bisher | wie vorher | wie gehabt | wie gewohnt | wie oben | wie im | wie in der \
    | bleib| beibehalten| ausgelassen| weggelassen| gekürzt| usw | keine änderung| nicht geändert| identisch\
    | inchangé| identique| comme avant | comme précédemment | la même | le même | ne change| pas de changement\
    | sans changement| sans modif| non modifi| conservé| conserver | conservad| garder | tel quel | telles quelles | omis | omise\
    | sin cambio| sin modific| no cambia| igual| iguais | como antes | como est| de siempre | lo mismo | o mesmo \
    | mantien| manten| mantid| mantém | manter | permanec| quedan | omitid| inalterad| sem alteraç| sem mudan| sem modific| aquí va\
    | invariat| immutat| come prima | omess| uguale | rimane | rimangono | nessuna modifica | va qui \
    | ongewijzigd| onveranderd| hetzelfde | blijft | blijven | zoals | niet aangepast | niet gewijzigd \
    | bez zmian | jak wcześniej | jak poprzednio | pominięt| pozostaj| taka sama | beze změn| zůstáv\
    | oförändra| som förut | som tidigare | som før | uændret| uendret| ennallaan | kuten ennen| muuttumat\
    | változatlan| marad | neschimbat| rămâne | değişme| değişiklik yok | aynı | olduğu gibi \
    | không đổi | không thay đổi | giữ nguyên | như cũ | như trước | tidak berubah | tidak diubah | tetap \
    | sama seperti | без изменений | без промени | не измен| не меня| как прежде | как раньше | как было \
    | по старому | остаётся | остается | остаются | то же | опущен| пропущен| без змін | раніше | залиша\
    | αμετάβλητ| ίδιο | όπως πριν \
    |不变|不變|省略|处略|處略|保持|保留|同上|同前|相同|一致|一样|一樣|照旧|原样|未修改|未改|未更改|无需修改|不做修改\
    |変更なし|変更あり|変更しない|変更不要|変わら|のまま|同じ|同様|中略|割愛\
    |생략|동일|같음|그대로|변경 없|변경되지|수정하지|유지\
    |دون تغيير|دون تعديل|كما ه|كما كان|بدون تغییر|مانند قبل|ללא שינוי|כמו קודם\
    |अपरिवर्तित|पहले जैसा|वैसा ही|बदलाव नहीं|ไม่เปลี่ยน|เหมือนเดิม";

/// Which part that is.
const PART: &str = " rest | remaining | remainder | existing | previous | prior | original | other | more | old \
    | earlier | everything | surrounding | below this | current version | current implementation \
    | restlich| übrig| bestehend| vorhanden| bisherig| vorherig| weitere| alte | alten | reste | restant| existant\
    | autres | précédent| la suite | resto | existente| demás | demais | otros | otras | outros | outras | anterior\
    | esistent| rimanent| precedent| altri | altre | overige | bestaande | reszta | pozostał| istniejąc| dalsz\
    | zbytek | ostatní | resten | övrig| befintlig| loput | többi | restul | geri kalan| mevcut | devamı | diğer \
    | còn lại | hiện có | khác | sisa | sisanya | lain| остальн| существующ| прежн| предыдущ| далее | решта | інш\
    | υπόλοιπ|其余|其餘|其他|其它|剩余|现有|現有|已有|原有|原来|之前|残り|既存|その他|以下|나머지|기존|이하|이전\
    |باقي|بقية|متبقي|بقیه|שאר|बाकी|शेष|पुराना|मौजूदा|ที่เหลือ";

/// What it is a part of.
const THING: &str = " code | file | implementation| methods | functions | content| logic | lines | imports | class \
    | tests | body | section| styles | routes | cases | fields | properties | definitions | entries | handlers \
    | helpers | config| document | module | part | block | boilerplate | members | exports | component| steps \
    | markup | setup | rules \
    | datei | funktionen | methoden | fichier | fonctions | méthodes | código | archivo | arquivo | funciones \
    | funções | métodos | codice | kod| код| файл| функци| метод\
    |代码|代碼|程式|方法|函数|内容|コード|処理|実装|코드|الكود|הקוד|कोड| mã ";

/// The remark announces a removal that is meant or a licence, or speaks to a tool.
const NOTICE: &str = " remove | removed | moved | deleted | dropped | deprecated | obsolete | no longer | replaced \
    | copyright | licen| spdx | eslint | noqa | pylint | nolint | prettier | istanbul | ts ignore | ts expect \
    | inheritdoc | param | returns | generated | http| sourcemappingurl ";
