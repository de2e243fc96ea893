//! What placeholders say, in the languages that models most often answer in.
//!
//! Phrases stand between bars, in lower case and without punctuation. A space at either end is the edge of a word.

#[derive(Clone, Copy)]
pub enum Sign {
    Outright,
    Stays,
    Defers,
    Part,
    Thing,
    Reader,
    Step,
    Behaviour,
    Notice,
    Purpose,
    Excuse,
}

pub const PHRASES: [(Sign, &str); 11] = [
    (Sign::Outright, OUTRIGHT),
    (Sign::Stays, STAYS),
    (Sign::Defers, DEFERS),
    (Sign::Part, PART),
    (Sign::Thing, THING),
    (Sign::Reader, READER),
    (Sign::Step, STEP),
    (Sign::Behaviour, BEHAVIOUR),
    (Sign::Notice, NOTICE),
    (Sign::Purpose, PURPOSE),
    (Sign::Excuse, EXCUSE),
];

/// It says in so many words that text stays as it was, or is left out.
const OUTRIGHT: &str = " unchanged | unmodified | untouched | unaltered | unedited | as before | like before \
    | from before | as previous| as earlier | as originally | as it was | as they were | as they are | as is \
    | remain the same | remains the same | stay the same | stays the same | same as in | same as the original \
    | same as your | no changes | no change | not changed | not been changed | nothing changes | else changes \
    | not modified | not touched | been touched | no modification| no edits | nothing to edit | omitted | omitting \
    | elided | abridged | snip | snipped | left out | brevity | for length | due to length | length limit\
    | save space | not shown | not repeat| t repeat | not reproduc| goes here | go here | would be here | ditto \
    | not affected | need to change | whatever you had | unverändert| wie bisher | wie vorher | wie gehabt \
    | wie gewohnt | ausgelassen| weggelassen| keine änderung| nicht geändert| inchangé| comme avant \
    | comme précédemment | pas de changement| sans changement| sans modif| tel quel | telles quelles | sin cambio\
    | sin modific| como antes | omitid| inalterad| sem alteraç| sem mudan| sem modific| aquí va| invariat| immutat\
    | come prima | nessuna modifica | va qui | ongewijzigd| onveranderd| bez zmian | jak wcześniej | jak poprzednio \
    | beze změn| oförändra| som förut | som tidigare | som før | uændret| uendret| ennallaan | kuten ennen\
    | változatlan| neschimbat| değişiklik yok | olduğu gibi | không đổi | không thay đổi | giữ nguyên | như cũ \
    | như trước | tidak berubah | tidak diubah | без изменений | без промени | как прежде | как раньше | как было \
    | по старому | без змін | як і раніше | αμετάβλητ| όπως πριν |省略|处略|處略|同上|同前|照旧|変更なし|中略|割愛\
    |생략|변경 없|دون تغيير|دون تعديل|بدون تغییر|ללא שינוי|अपरिवर्तित|เหมือนเดิม| see original | see the original \
    | existing code | already have | ändert sich nichts | tal cual | без правок |على حاله| không sửa \
    | jak dotychczas | como estava| som det var | zoals het was ";

/// Something stays as it was, or is left out.
const STAYS: &str = " unaffected | as above | as in the | as in your | as it is | as usual | the usual \
    | as currently | as provided | as implemented | as defined | as written | as already | the same | same as \
    | same old | same logic | same code | same impl| identical | verbatim | not change| t change | need no change\
    | nothing change| nothing new | is fine | are fine | truncated | abbreviated | shortened | trimmed | collapsed \
    | folded | hidden for | left alone | left as | leave | skipped | skipping | for clarity | for readability \
    | not included | only show| is shown | are shown | would go | continues | continued | intact | preserved \
    | retained | carried over | keep | kept | stay | stays | remain | remains | and so on | and so forth | etc \
    | placeholder | paste | see previous | see above | refer to the original | was here | were here \
    | gleich  wie zuvor | wie oben | wie im | wie in der | bleib| beibehalten| gekürzt| usw | identisch| identique\
    | la même | le même | ne change| non modifi| conservé| conserver | conservad| garder | omis | omise| no cambia\
    | igual| iguais | como est| de siempre | lo mismo | o mesmo | mantien| manten| mantid| mantém | manter | permanec\
    | quedan | omess| uguale | rimane | rimangono | hetzelfde | blijft | blijven | zoals | niet aangepast \
    | niet gewijzigd | pominięt| pozostaj| taka sama | zůstáv| muuttumat| marad | rămâne | değişme| aynı | vẫn vậy \
    | tetap | sama seperti | не измен| не меня| остаётся | остается | остаются | то же | опущен| пропущен| раніше \
    | залиша| ίδιο |不变|不變|保持|保留|相同|一致|一样|一樣|原样|未修改|未改|未更改|无需修改|不做修改|変更あり\
    |変更しない|変更不要|変わら|のまま|同じ|同様|동일|같음|그대로|변경되지|수정하지|유지|كما ه|كما كان|مانند قبل\
    |כמו קודם|पहले जैसा|वैसा ही|बदलाव नहीं|ไม่เปลี่ยน| goes on | already in the | and the others | kalacak| se queda \
    | ne bouge| tidak perlu |不动";

/// The reader is left to write the rest, or to wait for it.
const DEFERS: &str = " repeat for | repeat the | repeat this | repeat with | repeat similar| likewise | similarly \
    | similar | do the same | same pattern | same way | same for | same approach | same structure | this pattern \
    | like this one | like these | like the above | would follow | would be added | continue with the | continue for \
    | continue adding | continue from | continue as | continue like | carry on | to be continued | add more \
    | add other | add the other | add the re| add remaining | add rest | add your | add all | add additional \
    | implement the other | implement the re| implement other | implement remaining | include the re| include all \
    | insert the | insert your | insert existing | copy the re| copy from | bring over | fill in the | put your \
    | next message | next response | next reply | next part | previous answer | previous message ";

/// Which part that is.
const PART: &str = " rest | remaining | remainder | existing | previous | prior | original | other | more | old \
    | earlier | previously | additional | others | various | everything | your current | surrounding | below this \
    | current version | current file | current implementation | first version | last version | restlich| übrig\
    | bestehend| vorhanden| bisherig| vorherig| weitere| alte | alten | reste | restant| existant| autres | précédent\
    | la suite | resto | existente| demás | demais | otros | otras | outros | outras | anterior| esistent| rimanent\
    | precedent| altri | altre | overige | bestaande | reszta | pozostał| istniejąc| dalsz| zbytek | ostatní \
    | resten | övrig| befintlig| loput | többi | restul | geri kalan| mevcut | devamı | diğer | còn lại | hiện có \
    | khác | sisa | sisanya | lain| остальн| существующ| прежн| предыдущ| далее | решта | інш| υπόλοιπ|其余|其餘|其他\
    |其它|剩余|现有|現有|已有|原有|原先|原来|之前|残り|既存|その他|以下|나머지|기존|이하|이전|باقي|بقية|متبقي|بقیه\
    |שאר|बाकी|शेष|पुराना|मौजूदा|ที่เหลือ| önceki | попередн| sebelumnya |السابق";

/// What it is a part of.
const THING: &str = " code | file | implementation| methods | functions | content| logic | lines | imports | class \
    | tests | body | section| styles | routes | cases | fields | properties | definitions | entries | handlers \
    | helpers | config| document | module | part | block | boilerplate | members | exports | component| steps \
    | markup | setup | rules | method | function | constructor| declarations | variables | constants | settings \
    | props | state | items | version | portion | stuff | handling | dependencies | endpoints | getters | setters \
    | list of | datei | funktionen | methoden | fichier | fonctions | méthodes | código | archivo | arquivo \
    | funciones | funções | métodos | codice | kod| код| файл| функци| метод|代码|代碼|程式|方法|函数|内容|コード\
    |処理|実装|코드|الكود|הקוד|कोड| mã ";

/// The remark speaks to the person who asked for the code, or points at its own place.
const READER: &str = " here | your | you | i | below | above | this section | this part | this point | follow \
    | follows | hier | ici | aquí | aqui | qui | tu | tus | seu | sua | votre | здесь | тут | ваш| burada | यहाँ \
    |这里|此处|此處|你的|ここ|여기";

/// As its first word, this makes a remark a step of the program, or the second half of a sentence.
const STEP: &str = " and | but | or | then | so | now | next | finally | first | also | else | which | that | to \
    | with | for each | by | in | plus | we | let | get | set | check | create | make | build | compute | calculate \
    | convert | parse | read | write | load | save | store | find | search | look | update | reset | clear | remove \
    | delete | drop | close | open | send | call | run | start | stop | wait | try | handle | process | return \
    | returns | ensure | verify | validate | test | initialize | init | allocate | free | sort | merge | append \
    | push | pop | move | restore | replace | avoid | allow | mark | print | log | fall | skip | ignore | cancel ";

/// Conditions and reasons belong to what the program does.
const BEHAVIOUR: &str = " if | when | unless | until | while | otherwise | because | since | so that | even | must \
    | should | may | might | can | cannot | we | default | defaults | than | each other | always | never ";

/// It says what the code is good for, as in "kept for old callers".
const PURPOSE: &str = " for | to avoid | to allow | to support | to match | to prevent | on purpose | deliberately ";

/// It opens as a purpose does, but says why text is left out, or which.
const EXCUSE: &str = " for brevity | for length | for space | for clarity | for readability | for simplicity \
    | for concise| for the sake | for the rest | for the other| for every | for each | for all | to avoid repe\
    | to avoid dupl";

/// The remark announces a removal that is meant or a licence, or speaks to a tool.
const NOTICE: &str = " remove | removed | moved | deleted | dropped | deprecated | obsolete | no longer | replaced \
    | copyright | licen| spdx | eslint | noqa | pylint | nolint | prettier | istanbul | ts ignore | ts expect \
    | inheritdoc | param | returns | generated | http| sourcemappingurl ";
