//! numpy's .npz archives, whose arrays are named as `file.npz:name`.

use std::io::{Cursor, Read};
use std::path::Path;

use zip::ZipArchive;

use crate::error::{Error, Result};

/// The file that an argument names, and any array in it.
pub fn split(path: &Path) -> (&Path, Option<&str>) {
    let parts = path.to_str().filter(|_| !path.exists()).and_then(|text| text.rsplit_once(':'));
    parts
        .filter(|(file, _)| Path::new(file).exists())
        .map_or((path, None), |(file, name)| (Path::new(file), Some(name)))
}

/// What an argument holds: a file's bytes, or those of an array in an archive. An archive of one needs no name.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let (file, name) = split(path);
    let failed = |why: std::io::Error| match why.kind() {
        std::io::ErrorKind::OutOfMemory => Error::reading(
            path,
            manymat::Error::new(manymat::ErrorKind::Device, "out of host memory for the file"),
        ),
        _ => Error::at(path, why),
    };
    let bytes = std::fs::read(file).map_err(failed)?;
    if name.is_none() && !bytes.starts_with(b"PK\x03\x04") && !bytes.starts_with(b"PK\x05\x06") {
        return Ok(bytes);
    }
    let damaged =
        |why: zip::result::ZipError| Error::at(file, format!("this is no whole .npz file: {why}"));
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let entries = archive
        .file_names()
        .map(|name| name.map(String::from))
        .collect::<std::result::Result<Vec<_>, _>>()
        .map_err(damaged)?;
    let names = Vec::from_iter(entries.iter().filter_map(|entry| entry.strip_suffix(".npy")));
    let own = match (name.map(|name| name.strip_suffix(".npy").unwrap_or(name)), &names[..]) {
        (_, []) => {
            Err("this zip archive holds no .npy file: unpack it, or save a spreadsheet as CSV"
                .into())
        }
        (None, [only]) => Ok(*only),
        (None, [first, ..]) => Err(format!(
            "it holds {}: name one, as in {}:{first}",
            names.join(", "),
            file.display()
        )),
        (Some(name), _) if names.contains(&name) => Ok(name),
        (Some(name), _) => Err(format!("it has no array {name}, only {}", names.join(", "))),
    };
    let own = own.map_err(|why| Error::at(file, why))?;
    let mut contents = Vec::new();
    archive
        .by_name(&format!("{own}.npy"))
        .map_err(damaged)?
        .read_to_end(&mut contents)
        .map_err(failed)?;
    Ok(contents)
}
