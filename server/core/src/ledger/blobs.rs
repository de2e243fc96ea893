//! Content, stored once, compressed, and where that is smaller as its difference from similar content.

use std::borrow::Cow;
use std::collections::HashSet;

use rusqlite::{Connection, params};
use writegate_text::text::Hunk;

use super::delta;
use super::error::Error;
use super::sql::Sql;

/// SQLite copies a value twice on its way in, so a large one goes in pieces of this size.
const PIECE_SIZE: usize = 1 << 19;
const PIECES_PER_BLOB: i64 = 1 << 20;
/// Below this, a difference saves too little to be worth reading its base for.
pub const MIN_SIZE_FOR_DELTA: usize = 2048;
/// Reading a blob copies it once for each difference on the way. These bound that.
const MAX_DEPTH: usize = 128;
const MAX_BYTES_COPIED: usize = 256 << 20;
/// Each difference on the way also costs two queries, so a small text is stored whole again sooner.
const BYTES_PER_DIFFERENCE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blob {
    pub seq: i64,
    depth: u32,
}

/// Stored content that is known to be whole, and that new content is likely to resemble.
pub struct Base<'a> {
    pub blob: Blob,
    pub bytes: &'a [u8],
    /// From it to the new content, if they are known.
    pub hunks: Option<&'a [Hunk]>,
}

/// Gives the blob that holds these bytes, and makes it if there is none. A damaged one is mended with them, so that
/// damage never spreads to a new entry.
pub fn store(connection: &Connection, hash: &blake3::Hash, bytes: &[u8], base: Option<Base>) -> Result<Blob, Error> {
    let Some(blob) = by_hash(connection, hash)? else { return insert(connection, hash, bytes, base) };
    let known_sound = base.map(|base| base.blob.seq);
    let mut next = Some(blob.seq);
    for _ in 0..=MAX_DEPTH {
        let Some(seq) = next.filter(|&seq| Some(seq) != known_sound) else { return Ok(blob) };
        let Link::Sound { base } = check(connection, seq)? else { break };
        next = base;
    }
    store_whole(connection, blob.seq, bytes)?;
    Ok(Blob { depth: 0, ..blob })
}

/// What a blob's checksum says of the blob alone, without its base.
enum Link {
    Sound {
        base: Option<i64>,
    },
    /// It is damaged or missing, or from before blobs had checksums.
    Doubtful,
}

/// Much quicker than reading the blob, since nothing is decompressed or copied.
fn check(connection: &Connection, seq: i64) -> Result<Link, Error> {
    let row: Option<(_, Option<i64>)> = connection.row("SELECT base, checksum FROM blobs WHERE seq = ?", [seq])?;
    let Some((base, Some(stored))) = row else { return Ok(Link::Doubtful) };
    let mut checksum = start_checksum(base);
    let read = for_each_piece(connection, seq, |piece| {
        checksum.update(piece);
        Ok(())
    });
    let is_sound = unless_damaged(read)?.is_some() && finish_checksum(&checksum) == stored;
    Ok(if is_sound { Link::Sound { base } } else { Link::Doubtful })
}

/// Every blob that can't be read.
pub fn damaged(connection: &Connection) -> Result<HashSet<i64>, Error> {
    let (mut sound, mut damaged) = (HashSet::new(), HashSet::new());
    // A base is always older than the blobs that rest on it.
    for seq in connection.values("SELECT seq FROM blobs ORDER BY seq", [])? {
        let is_sound = match check(connection, seq)? {
            Link::Sound { base } if base.is_none_or(|base| sound.contains(&base)) => true,
            _ => unless_damaged(read(connection, seq))?.is_some(),
        };
        if is_sound { &mut sound } else { &mut damaged }.insert(seq);
    }
    Ok(damaged)
}

pub fn unless_damaged<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::DamagedText) => Ok(None),
        result => result.map(Some),
    }
}

pub fn by_hash(connection: &Connection, hash: &blake3::Hash) -> Result<Option<Blob>, Error> {
    let found = connection.row("SELECT seq, depth FROM blobs WHERE hash = ?", [hash.as_bytes()])?;
    Ok(found.map(|(seq, depth)| Blob { seq, depth }))
}

pub fn by_seq(connection: &Connection, seq: i64) -> Result<Blob, Error> {
    let mut statement = connection.prepare_cached("SELECT depth FROM blobs WHERE seq = ?")?;
    Ok(Blob { seq, depth: statement.query_one([seq], |row| row.get(0))? })
}

fn insert(connection: &Connection, hash: &blake3::Hash, bytes: &[u8], base: Option<Base>) -> Result<Blob, Error> {
    let (mut base_seq, mut depth, mut stored) = (None, 0, Cow::Borrowed(bytes));
    if let Some(base) = base.filter(|base| bytes.len() >= MIN_SIZE_FOR_DELTA && base.blob.has_room_below(bytes.len())) {
        let delta = delta::encode(base.bytes, bytes, base.hunks);
        if delta.len() < bytes.len() / 2 {
            (base_seq, depth, stored) = (Some(base.blob.seq), base.blob.depth + 1, delta.into());
        }
    }
    connection
        .run("INSERT INTO blobs (hash, base, depth) VALUES (?, ?, ?)", params![hash.as_bytes(), base_seq, depth])?;
    let seq = connection.last_insert_rowid();
    write_pieces(connection, seq, base_seq, &stored)?;
    Ok(Blob { seq, depth })
}

pub fn read(connection: &Connection, seq: i64) -> Result<Vec<u8>, Error> {
    read_after(connection, seq, None)
}

/// `known` is a blob that has just been read, and its content. If this one rests on it, the reading starts there.
pub fn read_after(connection: &Connection, seq: i64, known: Option<(i64, &[u8])>) -> Result<Vec<u8>, Error> {
    let row = |seq| -> Result<(Option<i64>, [u8; 32]), Error> {
        connection.row("SELECT base, hash FROM blobs WHERE seq = ?", [seq])?.ok_or(Error::DamagedText)
    };
    let (mut next, hash) = row(seq)?;
    let mut chain = vec![seq];
    let mut content = None::<Cow<[u8]>>;
    while let Some(base) = next.filter(|_| chain.len() <= MAX_DEPTH) {
        if let Some((_, bytes)) = known.filter(|(known, _)| *known == base) {
            content = Some(bytes.into());
            break;
        }
        chain.push(base);
        next = row(base)?.0;
    }

    for &seq in chain.iter().rev() {
        let stored = read_pieces(connection, seq)?;
        content = Some(match content {
            None => stored.into(),
            Some(base) => delta::apply(&base, &stored).ok_or(Error::DamagedText)?.into(),
        });
    }
    content.filter(|content| blake3::hash(content) == hash).map(Cow::into_owned).ok_or(Error::DamagedText)
}

/// Deletes the blob if nothing needs it any more, and then its base, and so on.
pub fn release(connection: &Connection, seq: i64) -> Result<(), Error> {
    let delete = "DELETE FROM blobs WHERE seq = ?1 AND NOT EXISTS (SELECT 1 FROM texts WHERE blob = ?1)
         AND NOT EXISTS (SELECT 1 FROM blobs WHERE base = ?1) RETURNING base";
    let mut next = Some(seq);
    while let Some(seq) = next {
        let Some(base) = connection.value(delete, [seq])? else { break };
        delete_pieces(connection, seq)?;
        next = base;
    }
    Ok(())
}

/// Stores the blob whole, so that its base can go. A damaged one is left empty, and so stays damaged.
pub fn detach(connection: &Connection, seq: i64) -> Result<(), Error> {
    if let Some(content) = unless_damaged(read(connection, seq))? {
        return store_whole(connection, seq, &content);
    }
    connection.execute("UPDATE blobs SET base = NULL, depth = 0, checksum = NULL WHERE seq = ?", [seq])?;
    delete_pieces(connection, seq)
}

fn store_whole(connection: &Connection, seq: i64, bytes: &[u8]) -> Result<(), Error> {
    let base: Option<i64> = connection.value("SELECT base FROM blobs WHERE seq = ?", [seq])?.flatten();
    delete_pieces(connection, seq)?;
    connection.execute("UPDATE blobs SET base = NULL, depth = 0 WHERE seq = ?", [seq])?;
    write_pieces(connection, seq, None, bytes)?;
    base.map_or(Ok(()), |base| release(connection, base))
}

pub fn delete_pieces(connection: &Connection, seq: i64) -> Result<(), Error> {
    connection.run("DELETE FROM pieces WHERE seq >= ? AND seq < ?", piece_range(seq))
}

impl Blob {
    pub fn has_room_below(self, size: usize) -> bool {
        let depth_worth_reading = (size / BYTES_PER_DIFFERENCE).min(MAX_BYTES_COPIED / size.max(1));
        (self.depth as usize) < depth_worth_reading.clamp(4, MAX_DEPTH)
    }
}

fn piece_range(seq: i64) -> [i64; 2] {
    [seq * PIECES_PER_BLOB, (seq + 1) * PIECES_PER_BLOB]
}

fn write_pieces(connection: &Connection, seq: i64, base: Option<i64>, bytes: &[u8]) -> Result<(), Error> {
    let mut checksum = start_checksum(base);
    for (key, piece) in (seq * PIECES_PER_BLOB..).zip(bytes.chunks(PIECE_SIZE)) {
        let piece = lz4_flex::block::compress_prepend_size(piece);
        checksum.update(&piece);
        connection.run("INSERT INTO pieces VALUES (?, ?)", params![key, piece])?;
    }
    connection.run("UPDATE blobs SET checksum = ? WHERE seq = ?", [finish_checksum(&checksum), seq])
}

fn read_pieces(connection: &Connection, seq: i64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    for_each_piece(connection, seq, |piece| {
        // A damaged size must not be allocated.
        let sized = piece.split_first_chunk().map(|(size, block)| (u32::from_le_bytes(*size) as usize, block));
        let (size, block) = sized.filter(|&(size, _)| size <= PIECE_SIZE).ok_or(Error::DamagedText)?;
        let start = bytes.len();
        bytes.resize(start + size, 0);
        let filled = lz4_flex::block::decompress_into(block, &mut bytes[start..]).map_err(|_| Error::DamagedText)?;
        bytes.truncate(start + filled);
        Ok(())
    })?;
    Ok(bytes)
}

fn for_each_piece(
    connection: &Connection,
    seq: i64,
    mut visit: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut statement =
        connection.prepare_cached("SELECT bytes FROM pieces WHERE seq >= ? AND seq < ? ORDER BY seq")?;
    let mut rows = statement.query(piece_range(seq))?;
    while let Some(row) = rows.next()? {
        visit(row.get_ref(0)?.as_blob().map_err(|_| Error::DamagedText)?)?;
    }
    Ok(())
}

/// A blob's checksum covers its base, and then its compressed pieces.
fn start_checksum(base: Option<i64>) -> blake3::Hasher {
    let mut checksum = blake3::Hasher::new();
    checksum.update(&base.unwrap_or(0).to_le_bytes());
    checksum
}

fn finish_checksum(checksum: &blake3::Hasher) -> i64 {
    let mut bytes = [0; 8];
    checksum.finalize_xof().fill(&mut bytes);
    i64::from_le_bytes(bytes)
}
