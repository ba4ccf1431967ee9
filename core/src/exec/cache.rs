//! Compiled kernels on disk.
//!
//! Each kernel has a file, named by a hash of its source and its compiler, that begins with a checksum. A file
//! appears by a rename, so processes need no lock. One that cannot be read or written, or is damaged, only costs
//! the time to compile.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

/// Past this, the files that were used longest ago are removed.
const MOST_BYTES: u64 = 256 << 20;

/// A file counts in multiples of this, which bounds their number too.
const LEAST_FILE: u64 = 128 << 10;

const EXTENSION: &str = "manymat-kernel";

pub struct Cache {
    folder: PathBuf,
    compiler: u64,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Cache {
    /// In the folder that `MANYMAT_CACHE` names, or else the user's own. If that is set to nothing there is none.
    /// `compiler` is all but the source that decides what a kernel compiles to.
    pub fn of(compiler: impl Hash) -> Option<Self> {
        let folder = env::var_os("MANYMAT_CACHE")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("manymat")))?;
        let compiler = hash((env!("CARGO_PKG_VERSION"), "naga 31", compiler));
        (folder != Path::new("")).then_some(Self { folder, compiler })
    }

    pub fn get(&self, source: &str) -> Option<Vec<u8>> {
        let path = self.path(source);
        let data = read(&path)?;
        let file = fs::File::options().append(true).open(&path);
        _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        Some(data)
    }

    pub fn put(&self, source: &str, data: &[u8]) {
        _ = write(&self.path(source), data, MOST_BYTES);
    }

    fn path(&self, source: &str) -> PathBuf {
        self.folder.join(format!("{:016x}.{EXTENSION}", hash((self.compiler, source))))
    }
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(path).ok()?;
    let (checksum, data) = bytes.split_first_chunk()?;
    (*checksum == hash(data).to_le_bytes()).then(|| data.into())
}

fn write(path: &Path, data: &[u8], most_bytes: u64) -> io::Result<()> {
    let folder = path.parent().expect("it lies in the cache");
    fs::create_dir_all(folder)?;
    // One that a killed process leaves behind is removed in its turn.
    let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
    file.write_all(&[&hash(data).to_le_bytes(), data].concat())?;
    file.persist(path)?;

    let own = fs::read_dir(folder)?
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|own| own == EXTENSION));
    let mut files = Vec::from_iter(own.filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len().next_multiple_of(LEAST_FILE), entry.path()))
    }));
    files.sort();
    let mut total = 0;
    for (_, len, path) in files.iter().rev() {
        total += len;
        if total > most_bytes {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_damaged_file_is_ignored() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new").join(format!("a.{EXTENSION}"));
        write(&path, b"compiled", MOST_BYTES).unwrap();
        assert_eq!(read(&path).unwrap(), b"compiled");
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            for damaged in [&changed, &whole[..at]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(read(&path), None);
            }
        }
    }

    #[test]
    fn the_oldest_of_its_own_files_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let paths = [0, 1, 2].map(|at| folder.path().join(format!("{at}.{EXTENSION}")));
        let other = folder.path().join("notes.txt");
        fs::write(&other, vec![0; 1 << 20]).unwrap();
        for (age, path) in [10, 20, 0].into_iter().zip(&paths) {
            write(path, b"compiled", 2 * LEAST_FILE).unwrap();
            let file = fs::File::options().append(true).open(path).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert_eq!(paths.map(|path| path.exists()), [true, false, true]);
        assert!(other.exists());
    }
}
